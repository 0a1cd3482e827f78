#include "room/membership/seating.hpp"

#include <algorithm>
#include <utility>

#include "sim/match/tick_inputs.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_bans = 1024;

Error no_such_seat(ErrorCode code, std::size_t index, std::size_t seat_count) {
  return {code, "there is no seat " + std::to_string(index) + ": the game's limit is " +
                    std::to_string(seat_count) + " players"};
}

}  // namespace

Expected<> Seating::check_roster(const std::vector<RosterEntry>& roster, std::size_t seat_count) {
  for (const RosterEntry& entry : roster) {
    if (entry.seat.index >= seat_count) {
      return no_such_seat(ErrorCode::limit_exceeded, entry.seat.index, seat_count);
    }
    const std::string seat = "seat " + std::to_string(entry.seat.index);
    if (std::ranges::count(roster, entry.seat, &RosterEntry::seat) > 1) {
      return Error{ErrorCode::invalid_argument, "the roster names " + seat + " twice"};
    }
    if (std::ranges::count(roster, entry.player, &RosterEntry::player) > Ticket::max_seat_count) {
      return Error{ErrorCode::limit_exceeded, "the player of " + seat +
                                                  " has more seats than the limit of " +
                                                  std::to_string(Ticket::max_seat_count)};
    }
    if (entry.trusted.size() > BACKSTEP_MAX_PLAYER_DATA_SIZE) {
      return Error{ErrorCode::limit_exceeded,
                   "the trusted data of " + seat + " is over the limit of " +
                       std::to_string(BACKSTEP_MAX_PLAYER_DATA_SIZE) + " bytes"};
    }
  }
  return {};
}

Seating::Seating(std::size_t seat_count, std::vector<RosterEntry> roster)
    : seat_count_(seat_count), roster_(std::move(roster)) {}

std::size_t Seating::taken() const {
  std::size_t count = 0;
  for (const Holder& holder : holders_) count += holder.seats.size();
  return count;
}

Seating::Holder* Seating::find(PlayerId player) {
  return const_cast<Holder*>(std::as_const(*this).find(player));
}

const Seating::Holder* Seating::find(PlayerId player) const {
  const auto found = std::ranges::find(holders_, player, &Holder::player);
  return found != holders_.end() ? &*found : nullptr;
}

bool Seating::is_taken(Seat seat) const {
  return std::ranges::any_of(holders_, [seat](const Holder& holder) {
    return std::ranges::count(holder.seats, seat) > 0;
  });
}

Buffer Seating::trusted(Seat seat) const {
  const auto found = std::ranges::find(roster_, seat, &RosterEntry::seat);
  return found != roster_.end() ? found->trusted : Buffer{};
}

Expected<Seating::Holder*> Seating::claim(PlayerId player, const Ticket& ticket) {
  Expected<std::vector<Seat>> seats = choose(player, ticket);
  if (!seats) return seats.error();
  return &holders_.emplace_back(Holder{player, *std::move(seats)});
}

Expected<std::vector<Seat>> Seating::choose(PlayerId player, const Ticket& ticket) const {
  std::vector<Seat> seats;
  if (!roster_.empty()) {
    for (const RosterEntry& entry : roster_) {
      if (entry.player == player) seats.push_back(entry.seat);
    }
    if (seats.empty()) return Error{ErrorCode::refused, "this player is not on the room's roster"};
    std::ranges::sort(seats);
    return seats;
  }
  for (std::size_t index = ticket.seat.value_or(Seat{}).index; seats.size() < ticket.seat_count;
       ++index) {
    if (index >= seat_count_) {
      if (ticket.seat) return no_such_seat(ErrorCode::refused, index, seat_count_);
      return Error{ErrorCode::room_full, "the room is full: the game's limit is " +
                                             std::to_string(seat_count_) + " players"};
    }
    if (!is_taken(seat_at(index))) {
      seats.push_back(seat_at(index));
    } else if (ticket.seat) {
      return Error{ErrorCode::refused, "seat " + std::to_string(index) + " is another player's"};
    }
  }
  return seats;
}

Seating::Holder& Seating::restore(PlayerId player, Seat seat) {
  Holder* const known = find(player);
  Holder& holder = known != nullptr ? *known : holders_.emplace_back(Holder{player});
  if (holder.seats.empty()) holder.trusted = trusted(seat);
  holder.seats.push_back(seat);
  return holder;
}

void Seating::release(PlayerId player) {
  std::erase_if(holders_, [player](const Holder& holder) { return holder.player == player; });
}

bool Seating::is_banned(PlayerId player) const {
  return std::ranges::find(banned_, player) != banned_.end();
}

void Seating::ban(PlayerId player) {
  if (is_banned(player)) return;
  if (banned_.size() == max_bans) banned_.pop_front();
  banned_.push_back(player);
}

}  // namespace backstep
