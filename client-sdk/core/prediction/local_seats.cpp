#include "client-sdk/core/prediction/local_seats.hpp"

#include <algorithm>

#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

/// Covers the longest prediction, and the delay before it.
constexpr Duration input_memory = std::chrono::seconds{3};

/// After a longer frame, the ticks before are left to the server to fill in.
constexpr Duration longest_catch_up = std::chrono::milliseconds{250};

}  // namespace

void LocalSeats::take(PlayerId player, const std::vector<message::SeatGrant>& grants,
                      bool continued) {
  player_ = player;
  if (continued && std::ranges::equal(grants, seats_, {}, &message::SeatGrant::seat))
    return repost_commands();
  write_off_commands(Tick{});
  seats_.clear();
  outboxes_.clear();
  for (const message::SeatGrant& grant : grants) {
    seats_.push_back(grant.seat);
    outboxes_.emplace_back().next_sequence = grant.commands_landed;
  }
  sampled_.assign(seats_.size() * game_->table().input_size, 0);
  inputs_.reset();
  if (seats_.empty()) return;
  inputs_.emplace(sampled_.size(), static_cast<std::size_t>(game_->ticks_in(input_memory)));
}

void LocalSeats::repost_commands() {
  for (Outbox& outbox : outboxes_) outbox.posted = 0;
  has_unposted_ = true;
}

void LocalSeats::sample(Tick due, InputSource& source) {
  const std::size_t size = game_->table().input_size;
  const Tick oldest_useful = due - game_->ticks_in(longest_catch_up);
  for (Tick tick = std::max(next_tick(), oldest_useful); tick <= due; ++tick) {
    for (std::size_t i = 0; i < seats_.size(); ++i) {
      const MutableBytes input = MutableBytes(sampled_).subspan(i * size, size);
      source.read(seats_[i], tick, input);
      guard_->run(input_functions, [&] { game_->check_input(input); });
    }
    inputs_->add(tick, sampled_);
  }
}

Expected<CommandId> LocalSeats::queue(Seat seat, Bytes payload, Tick tick) {
  const auto found = std::ranges::find(seats_, seat);
  if (found == seats_.end()) {
    return Error{ErrorCode::invalid_argument,
                 "seat " + std::to_string(seat.index) + " is not one of this client's"};
  }
  if (auto fits = check_command_size(payload); !fits) return fits.error();
  Outbox& outbox = outboxes_[static_cast<std::size_t>(found - seats_.begin())];
  const std::size_t cost = payload.size() + command_overhead;
  if (outbox.bytes + cost > max_waiting_command_bytes) {
    return Error{ErrorCode::limit_exceeded,
                 "a seat's commands that have yet to land are limited to " +
                     std::to_string(max_waiting_command_bytes) + " bytes; send this one later"};
  }
  outbox.bytes += cost;
  tick = std::max(tick, next_tick());
  if (!outbox.waiting.empty()) tick = std::max(tick, outbox.waiting.back().command.tick);
  const CommandId id{++commands_queued_};
  outbox.waiting.push_back(
      {id, {0, seat, outbox.next_sequence++, tick, {payload.begin(), payload.end()}}});
  ++waiting_count_;
  has_unposted_ = true;
  return id;
}

void LocalSeats::predict(const Timeline& confirmed, Tick tick, bool after_hold, SeatInputs& inputs,
                         TickMessages& messages) {
  if (!inputs_) return;
  const std::size_t size = game_->table().input_size;
  const std::optional<Bytes> own = inputs_->find(tick);
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    const Seat seat = seats_[i];
    if (!has_joined(confirmed, seat)) continue;
    if (own) inputs.set(seat, own->subspan(i * size, size), inputs.missing(seat));
    if (waiting_count_ == 0) continue;
    for (Waiting& waiting : outboxes_[i].waiting) {
      if (waiting.is_predicted(confirmed.tick(), tick - 1)) continue;
      waiting.predicted_at.reset();
      // One that has missed its tick is expected on the very next. In a hold, none waits for its
      // own.
      if (waiting.command.tick > tick && !after_hold) continue;
      waiting.predicted_at = tick;
      messages.commands.push_back({seat.index, to_c(waiting.command.payload)});
    }
  }
}

bool LocalSeats::has_unpredicted_command(const Timeline& confirmed, Tick head) const {
  for (std::size_t i = 0; waiting_count_ > 0 && i < seats_.size(); ++i) {
    const std::deque<Waiting>& waiting = outboxes_[i].waiting;
    if (has_joined(confirmed, seats_[i]) && !waiting.empty() &&
        !waiting.back().is_predicted(confirmed.tick(), head))
      return true;
  }
  return false;
}

void LocalSeats::note_confirmed(const Timeline& confirmed) {
  if (waiting_count_ == 0) return;
  for (std::size_t i = 0; i < seats_.size(); ++i) {
    Outbox& outbox = outboxes_[i];
    while (!outbox.waiting.empty() &&
           static_cast<std::int32_t>(confirmed.commands_landed(seats_[i]) -
                                     outbox.waiting.front().command.sequence) > 0) {
      settle_first(outbox, true, confirmed.tick());
    }
  }
}

void LocalSeats::write_off_commands(Tick tick) {
  for (Outbox& outbox : outboxes_) {
    while (!outbox.waiting.empty()) settle_first(outbox, false, tick);
  }
}

void LocalSeats::settle_first(Outbox& outbox, bool landed, Tick tick) {
  const Waiting& first = outbox.waiting.front();
  receipts_.push_back({first.id, landed, tick});
  outbox.bytes -= first.command.payload.size() + command_overhead;
  outbox.posted -= std::min<std::size_t>(outbox.posted, 1);
  outbox.waiting.pop_front();
  --waiting_count_;
}

}  // namespace backstep
