#include "room/host/room.hpp"

#include <algorithm>
#include <cassert>

#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Long enough for a report to arrive over the worst link.
constexpr Duration history_span = 4s;

/// A server that is further behind its clock than this lets the time go rather than race after it.
constexpr Duration max_backlog = 1s;

/// Between these, the socket is read again.
constexpr int max_ticks_at_once = 8;

/// How long a room that is stopped goes on telling its clients how the match ended.
constexpr Duration closing_time = 1s;

/// How long the first player back in a resumed match waits for the rest.
constexpr Duration resume_patience = 1s;

CloseReason room_closed() { return CloseReason::orderly("the server has closed the room"); }

[[maybe_unused]] bool can_follow(RoomPhase before, RoomPhase next) {
  using enum RoomPhase;
  switch (next) {
    case loading:
      return false;
    case waiting:
      return before == loading || before == ended;
    case resuming:
      return before == loading;
    case playing:
      return before == waiting || before == resuming;
    case ended:
      return before == waiting || before == resuming || before == playing;
    case closing:
    case closed:
      return before < next;
  }
  return false;
}

}  // namespace

Room::Room(RoomServices& services, std::unique_ptr<RoomObserver> observer,
           Membership::Forget forget, MatchPlan plan, Origin origin, Instant now)
    : services_(&services),
      observer_(std::move(observer)),
      plan_(std::move(plan)),
      origin_(origin),
      data_(services.loading,
            [game = services.game, options = plan_.options] { return game->load_data(options); }),
      membership_(services, *observer_, std::move(forget), plan_.roster),
      phase_deadline_(origin == Origin::backend ? now + services.settings.seat_grace : now) {}

Room::Room(RoomServices& services, std::unique_ptr<RoomObserver> observer,
           Membership::Forget forget, ResumedMatch resumed, Instant now)
    : Room(services, std::move(observer), std::move(forget),
           {.options = resumed.setup.options, .roster = resumed.setup.roster}, Origin::backend,
           now) {
  resumed_ = std::move(resumed);
}

void Room::enter(RoomPhase phase, Instant deadline) {
  assert(can_follow(phase_, phase));
  phase_ = phase;
  phase_deadline_ = deadline;
}

bool Room::takes_new_players() const { return !services_->draining && phase_ < RoomPhase::closing; }

// An ordinary tick

void Room::receive(Member& member, const Address& from, MutableBytes datagram, Instant now) {
  const Member::FollowUp follow_up = member.receive(from, datagram, now);
  if (follow_up >= Member::FollowUp::review) {
    note_match_end();  // The game may have thrown over an input.
    review_at_ = now;
  }
  if (follow_up >= Member::FollowUp::serve) serve_at_ = std::min(serve_at_, member.serve(now));
}

Instant Room::deadline() const {
  return std::min(
      {review_at_, serve_at_, phase_ == RoomPhase::playing ? match_->seal_time() : never});
}

void Room::advance(Instant now) {
  bool changed = false;
  for (int i = 0; i < max_ticks_at_once; ++i) {
    if (phase_ != RoomPhase::playing || match_->seal_time() > now) break;
    seal(now);
    changed = true;
  }
  if (now >= review_at_) {
    review_at_ = review(now);
    changed = true;
  }
  if (!changed && now < serve_at_) return;
  const Membership::Served served = membership_.serve(now);
  serve_at_ = served.next;
  if (served.lost_a_connection) review_at_ = now;
}

void Room::seal(Instant now) {
  Sealer& sealer = match_->sealer();
  if (sealer.running() && now - sealer.last_chance() > max_backlog) {
    return sealer.run(now + lead_in());
  }

  membership_.prefetch();
  const Timeline& timeline = match_->match().timeline();
  const bool joins_were_closed = timeline.flags().joins_closed;
  match_->seal(now);
  if (match_->end()) {
    note_match_end();
    review_at_ = now;
    return;
  }
  if (!sealer.running() && !timeline.flags().held) sealer.run(now + lead_in());
  if (!timeline.messages().leaves.empty()) review_at_ = now;
  if (timeline.flags().joins_closed && !joins_were_closed) membership_.turn_away_latecomers(now);
  if (match_->match().instance().requests().kicks.any()) carry_out_kicks(now);
}

void Room::carry_out_kicks(Instant now) {
  const Timeline& timeline = match_->match().timeline();
  const auto& kicks = match_->match().instance().requests().kicks;
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
    if (kicks[i] && timeline.inputs().occupied(seat_at(i))) {
      static_cast<void>(kick(timeline.player(seat_at(i)), now));
    }
  }
}

Duration Room::lead_in() const {
  // The schedule has to reach the slowest player, and their first input to come back.
  return std::min<Duration>(membership_.slowest_round_trip() * 3 / 2 + 100ms, 1s);
}

// From phase to phase

Instant Room::review(Instant now) {
  using enum RoomPhase;
  if (phase_ == loading && data_.result() != nullptr) open_match(now);
  if (phase_ == ended && match_->end()->reason == EndReason::game_failed) {
    close(CloseReason::rejected(
              {ErrorCode::game_failed, "the game failed on the server; its log says how"}),
          now);
  }
  if (phase_ == ended && takes_new_players() && membership_.wants_next_match()) open_match(now);
  if (phase_ == closing && now >= phase_deadline_) close(room_closed(), now);

  const Instant next = membership_.review(takes_new_players(), now);
  if (phase_ == loading) return std::min(next, now + job_poll_interval);
  if (phase_ == resuming || (phase_ == waiting && takes_new_players())) start_if_ready(now);
  if (phase_ != closed) close_if_deserted(now);
  return phase_deadline_ > now ? std::min(next, phase_deadline_) : next;
}

void Room::open_match(Instant now) {
  MatchSetup setup;
  Expected<Match> made = make_match(setup);
  if (!made) {
    const Error& error = made.error();
    observer_->on_event(room_event::RoomFailed{error});
    return close(CloseReason::rejected(
                     {error.code, "the server could not start the match: " + error.message}),
                 now);
  }
  match_ =
      std::make_shared<HostedMatch>(*services_, *observer_, std::move(setup), *std::move(made));
  if (phase_ == RoomPhase::loading) {
    enter(resumed_ ? RoomPhase::resuming : RoomPhase::waiting, phase_deadline_);
    resumed_.reset();
  } else {
    enter(RoomPhase::waiting, plan_.roster.empty() ? now : now + services_->settings.seat_grace);
  }
  membership_.begin_match(match_, phase_deadline_);
}

Expected<Match> Room::make_match(MatchSetup& setup) {
  const Expected<GameData>& data = *data_.result();
  if (!data) return data.error();
  const HistoryBudget budget{static_cast<std::size_t>(services_->game->ticks_in(history_span)),
                             services_->settings.history_bytes};
  Expected<Match> match = Match::create(services_->game, *data, plan_.options, budget);
  if (!match) return match;

  Expected<> begun;
  if (resumed_) {
    setup = resumed_->setup;
    if (setup.data_fingerprint != data->fingerprint) {
      return Error{ErrorCode::incompatible, "the game's data has changed since the match began"};
    }
    begun = match->restore(resumed_->snapshot);
  } else {
    Entropy& entropy = *services_->entropy;
    setup = {
        .id = entropy.draw<MatchId>(),
        .seed = std::exchange(plan_.seed, std::nullopt).value_or(entropy.draw<std::uint64_t>()),
        .options = plan_.options,
        .roster = plan_.roster,
        .data_fingerprint = data->fingerprint};
    const Buffer saved = std::exchange(plan_.saved_snapshot, {});
    begun = saved.empty() ? match->start(setup) : match->start_from(saved);
  }
  if (!begun) return begun.error();
  return match;
}

void Room::start_if_ready(Instant now) {
  const bool resumes = phase_ == RoomPhase::resuming;
  const std::size_t ready = membership_.ready_seats();
  const std::size_t expected = resumes ? membership_.seating().taken() : plan_.roster.size();
  if (resumes && ready > 0) phase_deadline_ = std::min(phase_deadline_, now + resume_patience);
  if (ready < expected && now < phase_deadline_) return;

  std::size_t needed =
      resumes ? 1 : services_->settings.min_players.value_or(services_->game->table().min_players);
  if (expected > 0) needed = std::min(needed, expected);
  if (ready >= std::max<std::size_t>(needed, 1)) {
    match_->start(now + lead_in(), resumes);
    enter(RoomPhase::playing);
  } else if (!plan_.roster.empty()) {
    // Nobody but those on the roster could come, and they have had their time.
    finish(EndReason::abandoned);
  }
}

void Room::close_if_deserted(Instant now) {
  if (membership_.seating().taken() > 0) return;
  if (phase_ == RoomPhase::playing) {
    const bool has_leaves_to_seal =
        std::ranges::any_of(match_->match().timeline().inputs().all_flags(), std::identity{});
    if (has_leaves_to_seal) return;
    finish(EndReason::abandoned);
  }
  if (!membership_.empty()) return;
  if (phase_ == RoomPhase::waiting || phase_ == RoomPhase::resuming) {
    if (now < phase_deadline_) return;
    if (origin_ == Origin::backend) finish(EndReason::abandoned);
  }
  enter(RoomPhase::closed);
}

void Room::finish(EndReason reason) {
  match_->finish(reason);
  enter(RoomPhase::ended);
}

void Room::note_match_end() {
  if (phase_ < RoomPhase::ended && match_ && match_->end()) enter(RoomPhase::ended);
}

void Room::close(const CloseReason& reason, Instant now) {
  membership_.close_all(reason, now);
  enter(RoomPhase::closed);
  review_at_ = now;
}

// What the host asks

Member* Room::admit(const Admission& admission, ConnectionId id, Instant now) {
  auto member = std::make_unique<Member>(*services_, admission, id, now);
  if (phase_ == RoomPhase::closed || membership_.full()) {
    member->close(
        CloseReason::rejected({ErrorCode::room_full, "the room takes no more connections"}), now);
    return nullptr;
  }
  review_at_ = now;
  return &membership_.add(std::move(member));
}

Expected<> Room::send_command(Bytes payload) {
  if (auto fits = check_command_size(payload); !fits) return fits;
  if (!has_live_match()) return Error{ErrorCode::refused, "the room has no match under way"};
  if (match_->sealer().offer_server_command({payload.begin(), payload.end()})) return {};
  return Error{ErrorCode::limit_exceeded,
               "too many of the server's commands are waiting for a tick"};
}

Expected<> Room::kick(PlayerId player, Instant now) {
  review_at_ = now;
  return membership_.kick(player, now);
}

void Room::stop(Instant now) {
  if (phase_ >= RoomPhase::closing) return;
  const bool owes_result = phase_ == RoomPhase::playing || origin_ == Origin::backend;
  if (has_live_match() && owes_result) finish(EndReason::stopped);
  enter(RoomPhase::closing, membership_.in_play() ? now + closing_time : now);
  review_at_ = now;
}

void Room::suspend(Instant now) {
  if (phase_ == RoomPhase::playing || phase_ == RoomPhase::resuming) {
    return close(CloseReason::interrupted("the server has stopped, and may come back"), now);
  }
  stop(now);
  if (phase_ != RoomPhase::closed) close(room_closed(), now);
}

}  // namespace backstep
