// The half of Room that decides who is in it. None of this runs on an ordinary tick.

#include <algorithm>

#include "room/room.hpp"

namespace backstep {
namespace {

bool has_joined(const Seating::Holder& holder) {
  const Timeline& timeline = holder.match->match().timeline();
  const Seat seat = holder.seats.front();
  return timeline.inputs().occupied(seat) && timeline.player(seat) == holder.player;
}

Error joins_closed() { return {ErrorCode::refused, "the match admits no more players"}; }
Error token_expired() { return {ErrorCode::refused, "the token has expired"}; }
Error shutting_down() { return {ErrorCode::refused, "the server is shutting down"}; }

}  // namespace

Member* Room::admit(const Admission& admission, ConnectionId id, Instant now) {
  auto member = std::make_unique<Member>(*services_, admission, id, now);
  // Every player may be in the middle of reconnecting, with others at the door to be told no.
  const std::size_t limit =
      services_->settings.max_spectators + 2 * services_->game->table().max_players + 64;
  if (closed_ || members_.size() >= limit) {
    member->close({ErrorCode::room_full, "the room takes no more connections"}, now);
    return nullptr;
  }
  review_at_ = now;
  return members_.emplace_back(std::move(member)).get();
}

Instant Room::review_members(Instant now) {
  Instant next = never;
  for (const auto& member : members_) {
    if (member->connection().closed()) continue;
    if (const Expected<> placed = place(*member, now); !placed) member->close(placed.error(), now);
    next = std::min(next, member->check_progress(now));
  }
  for (std::size_t i = seating_.holders().size(); i-- > 0;) {
    const Seating::Holder& holder = seating_.holders()[i];
    if (now >= holder.forfeit_at) expel(holder.player, LeaveReason::timed_out, {}, now);
  }
  for (const auto& member : members_) {
    if (member->connection().closed()) part_with(*member, now);
  }
  std::erase_if(members_,
                [](const auto& member) { return member->connection().closed().has_value(); });
  return next;
}

Instant Room::review(Instant now) {
  if (match_ && match_->end() && match_->end()->reason == EndReason::game_failed) {
    close_all({ErrorCode::game_failed, "the game failed on the server; its log says how"}, now);
  }
  if (now >= close_at_) close_all(room_closed(), now);
  if (!match_ && !closed_ && data_->result() != nullptr) open_match(now);
  Instant next = std::min(review_members(now), close_at_);
  if (closed_) return done_ = true, never;
  if (!match_) return std::min(next, now + job_poll_interval);

  next = std::min(next, start_if_ready(now));
  for (const Seating::Holder& holder : seating_.holders()) next = std::min(next, holder.forfeit_at);
  if (!seating_.holders().empty()) return next;

  if (!match_->end() && !match_->started() && now < expected_until_) {
    return std::min(next, expected_until_);
  }
  const bool leaves_to_seal =
      std::ranges::any_of(match_->match().timeline().inputs().all_flags(), std::identity{});
  if (!match_->end() &&
      (match_->started() ? !leaves_to_seal : awaits_result_ && members_.empty())) {
    match_->finish(EndReason::abandoned);
  }
  done_ = members_.empty() && (match_->end() || !match_->started());
  return next;
}

Expected<> Room::place(Member& member, Instant now) {
  if (member.hello() == nullptr || !match_) return {};
  const bool is_new = member.match() == nullptr;
  if (is_new && seating_.is_banned(member.player())) {
    return Error{ErrorCode::kicked, "this player was removed from the match, and cannot return"};
  }
  if (auto replaced = is_new ? replace_older(member, now) : Expected<>{}; !replaced)
    return replaced;

  if (member.audience() == Audience::spectator) return show(member, now);
  if (is_new || member.wants_next_match()) return seat(member, now);
  if (member.match() != match_.get() || match_->end() || !member.ready()) return {};
  for (const Seat seat : member.seats()) {
    match_->sealer().join(seat, member.player(), seating_.trusted(seat), member.hello()->profile,
                          now);
  }
  return {};
}

Expected<> Room::show(Member& member, Instant now) {
  if (member.match() == nullptr) {
    const std::optional<message::Progress>& progress = member.hello()->progress;
    const bool returns = progress && progress->match == match_->setup().id;
    if (member.token_expired() && !returns) return token_expired();
    const std::size_t limit = services_->settings.max_spectators;
    const auto watching = std::ranges::count_if(members_, [](const auto& other) {
      return other->audience() == Audience::spectator && other->match() != nullptr &&
             !other->connection().closed();
    });
    if (static_cast<std::size_t>(watching) >= limit) {
      return Error{ErrorCode::room_full,
                   "the room has reached its limit of " + std::to_string(limit) + " spectators"};
    }
  } else if (!member.wants_next_match() || member.match() == match_.get()) {
    return {};
  }
  member.attend(match_, {}, false, now);
  return {};
}

Expected<> Room::seat(Member& member, Instant now) {
  Seating::Holder* holder = seating_.find(member.player());
  const bool seats_kept = holder != nullptr;
  // A new connection goes back to the player's own match, if only to see how it ended.
  if (!seats_kept || member.wants_next_match()) {
    if (!seats_kept && member.token_expired()) return token_expired();
    if (draining_) return shutting_down();
    if (!match_->end() && match_->match().timeline().flags().joins_closed) return joins_closed();
    if (!seats_kept) {
      const Expected<Seating::Holder*> claimed = seating_.claim(member.player(), member.ticket());
      if (!claimed) return claimed.error();
      holder = *claimed;
    }
    if (match_->end()) open_match(now);
    if (closed_) return {};
    holder->match = match_;
  }
  holder->forfeit_at = never;
  member.attend(holder->match, holder->seats, seats_kept, now);
  return {};
}

Expected<> Room::replace_older(const Member& member, Instant now) {
  const Error replaced{ErrorCode::replaced, "the same player has connected again from elsewhere"};
  for (const auto& other : members_) {
    if (other->player() != member.player() || other->audience() != member.audience() ||
        other->match() == nullptr || other->connection().closed()) {
      continue;
    }
    if (other->connected_at() > member.connected_at()) return replaced;
    other->close(replaced, now);
  }
  return {};
}

void Room::part_with(Member& member, Instant now) {
  const Error& reason = *member.connection().closed();
  if (member.match() != nullptr) hear_witnesses(member, now, true);
  observer_->on_event(
      room_event::ConnectionEnded{member.player(), member.connection().address(), reason});
  forget_(member.connection().id());

  Seating::Holder* const holder = member.seats().empty() ? nullptr : seating_.find(member.player());
  const bool has_successor = std::ranges::any_of(members_, [&](const auto& other) {
    return other->player() == member.player() && !other->seats().empty() &&
           !other->connection().closed();
  });
  if (holder == nullptr || has_successor) return;
  if (reason.code != ErrorCode::closed && has_joined(*holder)) {
    holder->forfeit_at = now + services_->settings.seat_grace;
  } else {
    expel(member.player(), LeaveReason::quit, reason, now);
  }
}

Expected<> Room::kick(PlayerId player, Instant now) {
  const bool connected = std::ranges::any_of(
      members_, [player](const auto& member) { return member->player() == player; });
  if (!connected && seating_.find(player) == nullptr) {
    return Error{ErrorCode::invalid_argument, "that player is not in the room"};
  }
  const Error kicked{ErrorCode::kicked, "this player has been removed from the match"};
  seating_.ban(player);
  expel(player, LeaveReason::kicked, kicked, now);
  for (const auto& member : members_) {
    if (member->player() == player) member->close(kicked, now);
  }
  review_at_ = now;
  return {};
}

void Room::expel(PlayerId player, LeaveReason reason, const Error& message, Instant now) {
  const Seating::Holder* const holder = seating_.find(player);
  if (holder == nullptr) return;
  for (const Seat seat : holder->seats) match_->sealer().leave(seat, reason);
  seating_.release(player);
  for (const auto& member : members_) {
    if (member->player() == player && !member->seats().empty()) member->close(message, now);
  }
}

void Room::turn_away_latecomers(Instant now) {
  for (std::size_t i = seating_.holders().size(); i-- > 0;) {
    const Seating::Holder& holder = seating_.holders()[i];
    if (holder.match == match_ && !has_joined(holder)) {
      expel(holder.player, LeaveReason::quit, joins_closed(), now);
    }
  }
}

}  // namespace backstep
