#include "room/membership/membership.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

#include "room/desync/desync_votes.hpp"
#include "room/membership/rematch_vote.hpp"

namespace backstep {
namespace {

/// Of one player's connections that are in no match yet. A client that dials over a bad link may
/// leave a few behind.
constexpr std::size_t max_unplaced_connections = 4;

/// Far more than a power cut can lose, so that a recovered room gives out no login a second time.
constexpr std::uint64_t most_unrecorded_logins = 1 << 20;

bool has_joined(const Seating::Holder& holder) {
  const Timeline& timeline = holder.match->match().timeline();
  const Seat seat = holder.seats.front();
  return timeline.inputs().occupied(seat) && timeline.player(seat) == holder.player;
}

bool is_owed_an_outcome(const Member& member) {
  const HostedMatch* const match = member.match();
  if (match == nullptr) return member.redial() || member.ticket().room_id != RoomId{};
  return match->end() && !member.has_received_the_end();
}

Error joins_closed() { return {ErrorCode::refused, "the match admits no more players"}; }
Error token_expired() { return {ErrorCode::refused, "the token has expired"}; }

}  // namespace

Membership::Membership(RoomServices& services, RoomObserver& observer, Forget forget, RoomId room,
                       std::vector<RosterEntry> roster)
    : services_(&services),
      observer_(&observer),
      forget_(std::move(forget)),
      room_(room),
      seating_(services.game->table().max_players, std::move(roster)),
      round_trips_(services.game->table().max_players),
      presence_(services.settings.spectator_delay),
      messages_(services) {}

bool Membership::is_too_late(PlayerId player, const Ticket& ticket, const Redial& redial,
                             bool has_rematch) const {
  if (!match_ || ticket.role == Ticket::Role::spectator) return false;
  if (seating_.find(player) != nullptr) return false;
  if (redial) return MatchId{redial.match} != match_->setup().id || match_->end();
  if (ticket.room_id == RoomId{} || !match_->end()) return false;
  // One who has played may only have restarted the game, and has not asked for another match.
  return !has_rematch ||
         std::ranges::count(match_->participants(), player, &Participant::player) > 0;
}

Member* Membership::admit(const Admission& admission, ConnectionId id, Instant now) {
  limit_unplaced_connections(admission.player, now);
  // A login that the room never gave out would outrank every later one.
  const bool has_login = admission.redial && admission.redial.login <= last_login_;
  const std::uint64_t login = has_login ? admission.redial.login : ++last_login_;
  auto member = std::make_unique<Member>(*services_, admission, id, room_, login, now);
  // Every player may be in the middle of reconnecting, with others at the door to be told no.
  const std::size_t limit =
      services_->settings.max_spectators + 2 * services_->game->table().max_players + 64;
  if (std::cmp_less(std::ranges::count(members_, false, &Member::closed), limit)) {
    return members_.emplace_back(std::move(member)).get();
  }
  member->close(CloseReason::rejected({ErrorCode::room_full, "the room takes no more connections"}),
                now);
  report_end_of(*member);
  return nullptr;
}

void Membership::limit_unplaced_connections(PlayerId player, Instant now) {
  std::size_t newer = 1;  // The one that is being admitted.
  for (std::size_t i = members_.size(); i-- > 0;) {
    Member& member = *members_[i];
    if (member.player() != player || member.match() != nullptr || member.closed()) continue;
    if (++newer <= max_unplaced_connections) continue;
    member.close(CloseReason::interrupted("the same player has dialled again since"), now);
  }
}

void Membership::begin_match(std::shared_ptr<HostedMatch> match) {
  match_ = std::move(match);
  seating_.lift_bans();
}

void Membership::restore(const RoomRecord& record, Instant forfeit_at) {
  const auto give = [&](PlayerId player, Seat seat) {
    Seating::Holder& holder = seating_.restore(player, seat);
    holder.forfeit_at = forfeit_at;
    holder.match = match_;
  };
  // After a power cut, the record and the ticks may be of different moments. The ticks decide.
  const Timeline& timeline = match_->match().timeline();
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
    if (timeline.inputs().occupied(seat_at(i))) give(timeline.player(seat_at(i)), seat_at(i));
  }
  const auto is_free = [this](Seat seat) {
    return seat.index < services_->game->table().max_players && !seating_.is_taken(seat);
  };
  for (const RoomRecord::Claim& claim : record.claims) {
    if (seating_.find(claim.player) == nullptr && std::ranges::all_of(claim.seats, is_free)) {
      for (const Seat seat : claim.seats) give(claim.player, seat);
    }
    if (Seating::Holder* const holder = seating_.find(claim.player)) holder->login = claim.login;
  }
  for (const PlayerId player : record.bans) {
    seating_.ban(player);
    release_seats(player, LeaveReason::kicked);
  }
}

void Membership::restore_logins(const RoomRecord& record) {
  last_login_ = std::max(last_login_, record.last_login + most_unrecorded_logins);
  inherited_logins_ = record.last_login + most_unrecorded_logins;
}

void Membership::save(RoomRecord& record) const {
  record.last_login = last_login_;
  if (!match_ || match_->setup().id != record.setup.id) return;
  for (const Seating::Holder& holder : seating_.holders()) {
    if (holder.match == match_)
      record.claims.push_back({holder.player, holder.seats, holder.login});
  }
  record.bans.assign(seating_.bans().begin(), seating_.bans().end());
}

bool Membership::has_applicant() const {
  return std::ranges::any_of(
      members_, [](const auto& member) { return !member->closed() && member->hello() != nullptr; });
}

void Membership::refuse_rematch(const Error& why, Instant now) {
  for (const auto& member : members_) {
    if (RematchVote::seats_wanted_by(*member, seating_) == 0) continue;
    member->close(CloseReason::rejected(why), now);
    release_seats(member->player(), LeaveReason::quit);
  }
}

Instant Membership::review(const Policy& policy, Instant now) {
  Instant next = never;
  for (const auto& member : members_) {
    // What a client said just before it left is still passed on.
    next = std::min(next, messages_.collect(*member, now));
    if (member->closed()) continue;
    if (const Expected<> placed = place(*member, policy, now); !placed) {
      member->close(CloseReason::rejected(placed.error()), now);
    }
    if (member->match() != nullptr) member->set_fallbacks(fallbacks_, now);
    next = std::min(next, member->check_progress(now));
  }
  for (std::size_t i = seating_.holders().size(); i-- > 0;) {
    const Seating::Holder& holder = seating_.holders()[i];
    if (now >= holder.forfeit_at) release_seats(holder.player, LeaveReason::timed_out);
  }
  for (const auto& member : members_) {
    if (member->closed()) remove(*member, now);
  }
  std::erase_if(members_, [](const auto& member) { return member->closed(); });
  for (const Seating::Holder& holder : seating_.holders()) next = std::min(next, holder.forfeit_at);
  if (match_) mark_present_seats();
  return next;
}

void Membership::mark_present_seats() {
  std::bitset<BACKSTEP_MAX_PLAYERS> present;
  for (const auto& member : members_) {
    if (member->match() != match_.get() || !member->ready() || !member->is_present()) continue;
    for (const Seat seat : member->seats()) present.set(seat.index);
  }
  for (std::size_t i = 0; i < services_->game->table().max_players; ++i)
    match_->sealer().set_present(seat_at(i), present[i]);
}

Instant Membership::inform(Instant now) {
  if (!match_) return never;
  Instant next = presence_.update(members_, seating_, *match_, now);
  for (const auto& member : members_) {
    if (member->is_in_room()) {
      next = std::min(next, messages_.deliver(*member, now));
    } else if (member->match() != nullptr) {
      next = std::min(next, now + job_poll_interval);  // Its Handover is about to be sent.
    }
  }
  return next;
}

Expected<> Membership::place(Member& member, const Policy& policy, Instant now) {
  if (member.hello() == nullptr || !match_) return {};
  const bool is_new = member.match() == nullptr;
  if (is_new) {
    if (seating_.is_banned(member.player())) {
      return Error{ErrorCode::kicked, "this player was removed from the match, and cannot return"};
    }
    if (is_too_late(member.player(), member.ticket(), member.redial(), policy.has_rematch)) {
      // It was in time when it was admitted. When it dials again, the host will tell it the
      // outcome.
      member.close(CloseReason::interrupted("the match has ended"), now);
      return {};
    }
    if (auto newest = replace_older_connections(member, now); !newest) return newest;
  }

  if (member.audience() == Audience::spectator) return place_spectator(member, now);
  if (is_new || member.wants_next_match()) {
    if (auto placed = place_player(member, policy, now); !placed) return placed;
  }
  if (member.match() != match_.get() || match_->end() || !member.ready()) return {};
  for (const Seat seat : member.seats()) {
    match_->sealer().join(seat, member.player(), trusted_for(seat, member), member.hello()->profile,
                          now);
  }
  return {};
}

Buffer Membership::trusted_for(Seat seat, const Member& member) const {
  Buffer listed = seating_.trusted(seat);
  return listed.empty() ? member.trusted() : listed;
}

Expected<> Membership::place_player(Member& member, const Policy& policy, Instant now) {
  Seating::Holder* holder = seating_.find(member.player());
  const bool seats_kept = holder != nullptr;
  // A new connection goes back to the player's own match, if only to see how it ended.
  if (!seats_kept || member.wants_next_match()) {
    if (!seats_kept && member.token_expired()) return token_expired();
    if (!seats_kept && match_->end()) {
      const Expected<std::vector<Seat>> seats = seating_.choose(member.player(), member.ticket());
      if (!seats) return seats.error();
    }
    if (policy.refusal) {
      release_seats(member.player(), LeaveReason::quit);  // There is nothing to come back to.
      return *policy.refusal;
    }
    if (match_->end()) return {};  // The player waits for the room to open its next match.
    if (match_->match().timeline().flags().joins_closed) return joins_closed();
    if (!seats_kept) {
      const Expected<Seating::Holder*> claimed = seating_.claim(member.player(), member.ticket());
      if (!claimed) return claimed.error();
      holder = *claimed;
    }
    holder->match = match_;
    holder->has_played = seats_kept;
  }
  holder->forfeit_at = never;
  holder->login = member.login();
  holder->profile = member.hello()->profile;
  holder->trusted = trusted_for(holder->seats.front(), member);
  changed_ = true;
  welcome(member, holder->match, holder->seats, seats_kept, now);
  return {};
}

Expected<> Membership::place_spectator(Member& member, Instant now) {
  if (member.match() == nullptr) {
    const bool returns = MatchId{member.redial().match} == match_->setup().id;
    if (member.token_expired() && !returns) return token_expired();
    const std::size_t limit = services_->settings.max_spectators;
    const auto watching = std::ranges::count_if(members_, [](const auto& other) {
      return other->audience() == Audience::spectator && other->match() != nullptr &&
             !other->closed();
    });
    if (static_cast<std::size_t>(watching) >= limit) {
      return Error{ErrorCode::room_full,
                   "the room has reached its limit of " + std::to_string(limit) + " spectators"};
    }
  } else if (!member.wants_next_match() || member.match() == match_.get()) {
    return {};
  }
  welcome(member, match_, {}, false, now);
  return {};
}

void Membership::welcome(Member& member, std::shared_ptr<HostedMatch> match,
                         std::vector<Seat> seats, bool seats_kept, Instant now) {
  observer_->on_event(room_event::ClientPlaced{
      member.serial(), {room_, std::uint64_t(match->setup().id), member.login()}});
  if (member.match() == nullptr) {
    const bool was_here_before =
        member.login() <= inherited_logins_ && (seats_kept || seats.empty());
    messages_.enrol(member, was_here_before, now);
  }
  member.attend(std::move(match), std::move(seats), seats_kept, round_trips_, now);
}

Expected<> Membership::replace_older_connections(const Member& member, Instant now) {
  const Error replaced{ErrorCode::replaced, "the same player has connected again from elsewhere"};
  const Seating::Holder* const holder = seating_.find(member.player());
  if (member.audience() == Audience::player && holder != nullptr && member.redial() &&
      member.login() < holder->login) {
    return replaced;
  }
  for (const auto& other : members_) {
    if (other->player() != member.player() || other->audience() != member.audience() ||
        other->match() == nullptr || other->closed()) {
      continue;
    }
    const bool is_newer = other->login() == member.login()
                              ? other->connected_at() > member.connected_at()
                              : other->login() > member.login();
    if (is_newer) return replaced;
    other->close(CloseReason::rejected(replaced), now);
  }
  return {};
}

void Membership::report_end_of(const Member& member) {
  const Connection& connection = member.connection();
  observer_->on_event(room_event::ConnectionEnded{member.serial(), member.player(),
                                                  connection.address(), *connection.closed()});
}

void Membership::remove(Member& member, Instant now) {
  const CloseReason& reason = *member.connection().closed();
  if (member.match() != nullptr) report_desyncs(member, members_, *observer_, now, true);
  report_end_of(member);
  forget_(member.connection().id());

  Seating::Holder* const holder = member.seats().empty() ? nullptr : seating_.find(member.player());
  const bool has_successor = std::ranges::any_of(members_, [&](const auto& other) {
    return other->player() == member.player() && !other->seats().empty() && !other->closed();
  });
  if (holder == nullptr || has_successor) return;
  if (reason.kind != CloseReason::Kind::orderly && (holder->has_played || has_joined(*holder))) {
    holder->forfeit_at = now + services_->settings.seat_grace;
  } else {
    release_seats(member.player(), LeaveReason::quit);
  }
}

void Membership::release_seats(PlayerId player, LeaveReason reason) {
  const Seating::Holder* const holder = seating_.find(player);
  if (holder == nullptr) return;
  for (const Seat seat : holder->seats) match_->sealer().leave(seat, reason);
  seating_.release(player);
  changed_ = true;
}

Membership::Served Membership::serve(Instant now) {
  Served served;
  for (std::size_t i = 0; i < members_.size(); ++i) {
    if (i + 1 < members_.size()) members_[i + 1]->prefetch();
    Member& member = *members_[i];
    report_desyncs(member, members_, *observer_, now, false);
    served.next = std::min(served.next, member.serve(now));
    served.needs_review |= member.needs_review(now);
  }
  return served;
}

Expected<> Membership::kick(PlayerId player, Instant now) {
  if (std::ranges::count(members_, player, &Member::player) == 0 &&
      seating_.find(player) == nullptr) {
    return Error{ErrorCode::invalid_argument, "that player is not in the room"};
  }
  const CloseReason kicked =
      CloseReason::rejected({ErrorCode::kicked, "this player has been removed from the match"});
  for (const auto& member : members_) {
    if (member->player() == player) member->close(kicked, now);
  }
  seating_.ban(player);
  changed_ = true;
  release_seats(player, LeaveReason::kicked);
  return {};
}

void Membership::turn_away_latecomers(Instant now) {
  for (std::size_t i = seating_.holders().size(); i-- > 0;) {
    const Seating::Holder& holder = seating_.holders()[i];
    if (holder.match != match_ || has_joined(holder)) continue;
    for (const auto& member : members_) {
      if (member->player() != holder.player || member->seats().empty()) continue;
      member->close(CloseReason::rejected(joins_closed()), now);
    }
    release_seats(holder.player, LeaveReason::quit);
  }
}

void Membership::close_all(const CloseReason& reason, Instant now) {
  for (const auto& member : members_) {
    // Such a client dials again, and the host tells it the outcome.
    const bool calls_back =
        match_ && reason.error.code != ErrorCode::game_failed && is_owed_an_outcome(*member);
    member->close(calls_back ? CloseReason::interrupted(reason.error.message) : reason, now);
  }
}

bool Membership::prepare_move(const ServerAddresses& server, Instant now) {
  bool are_prepared = true;
  for (const auto& member : members_) are_prepared &= member->prepare_move(server, now);
  return are_prepared;
}

void Membership::finish_move(const ServerAddresses& server, Instant now) {
  for (const auto& member : members_) member->finish_move(server, now);
  forget_all();
}

void Membership::forget_all() {
  for (const auto& member : std::exchange(members_, {})) forget_(member->connection().id());
}

std::size_t Membership::entered_seats() const {
  std::size_t entered = 0;
  for (const Seating::Holder& holder : seating_.holders())
    entered += holder.match == match_ ? holder.seats.size() : 0;
  return entered;
}

std::size_t Membership::ready_seats() const {
  std::size_t ready = 0;
  for (const auto& member : members_) {
    if (member->match() == match_.get() && member->ready()) ready += member->seats().size();
  }
  return ready;
}

Duration Membership::slowest_round_trip() const {
  Duration slowest{};
  for (const auto& member : members_) {
    if (!member->seats().empty()) slowest = std::max(slowest, member->connection().round_trip());
  }
  return slowest;
}

bool Membership::in_play() const {
  return std::ranges::any_of(members_, [](const auto& member) {
    const HostedMatch* const match = member->match();
    if (match == nullptr || !match->started()) return false;
    return match->end() ? !member->has_received_the_end() : !member->seats().empty();
  });
}

}  // namespace backstep
