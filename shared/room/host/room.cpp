#include "room/host/room.hpp"

#include <algorithm>
#include <cassert>

#include "base/overloaded.hpp"
#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// A server that is further behind its clock than this lets the time go rather than race after it.
constexpr Duration max_backlog = 1s;

/// Between these, the socket is read again.
constexpr int max_ticks_at_once = 8;

/// How long a backend is kept waiting for the game's data or first state, and anyone for the disk.
constexpr Duration max_loading_time = 65s;
constexpr Duration max_opening_time = 20s;

/// How long the first player back in a resumed match waits for the rest.
constexpr Duration resume_patience = 1s;

/// How long a room that is stopped goes on telling its clients how the match ended.
constexpr Duration closing_time = 1s;

/// The most by which a crash lengthens a hold.
constexpr Duration hold_save_interval = 5s;

/// How long a move waits for the clients. Each takes about five round trips.
constexpr Duration move_patience = 3s;
constexpr Duration move_check_interval = 100ms;

DataFiles data_files_of(const Match& match) {
  const auto& files = match.instance().data().files;
  return files ? *files : DataFiles{};
}

CloseReason room_closed() { return CloseReason::orderly("the server has closed the room"); }

}  // namespace

Room::Room(Parts parts, std::string name, MatchPlan plan, Origin origin, Instant now)
    : Room(std::move(parts), std::move(name), std::move(plan), origin, nullptr, now) {}

Room::Room(Parts parts, std::string name, MatchPlan plan, Origin origin,
           const std::shared_ptr<Checkpoint>& checkpoint, Instant now)
    : services_(&parts.services),
      observer_(std::move(parts.observer)),
      name_(std::move(name)),
      plan_(std::move(plan)),
      origin_(origin),
      data_(services_->executors.loading(plan_.options),
            [game = services_->game, options = plan_.options, checkpoint] {
              if (!checkpoint) return game->load_data(options);
              return game->reload_data(options, checkpoint->room.setup.data_fingerprint,
                                       checkpoint->data_copies);
            }),
      membership_(*services_, *observer_, std::move(parts.forget), plan_.room_id, plan_.roster),
      vote_(services_->settings.rematch_timeout),
      phase_deadline_(origin == Origin::backend ? now + max_loading_time : never) {}

Room::Room(Parts parts, Checkpoint checkpoint, Instant now)
    : Room(std::move(parts), std::make_shared<Checkpoint>(std::move(checkpoint)), now) {}

Room::Room(Parts parts, const std::shared_ptr<Checkpoint>& checkpoint, Instant now)
    : Room(std::move(parts), checkpoint->room.name,
           {.options = checkpoint->room.setup.options,
            .roster = checkpoint->room.setup.roster,
            .rematch = checkpoint->room.rematch,
            .room_id = checkpoint->room.id,
            .build = checkpoint->room.build},
           checkpoint->room.by_backend ? Origin::backend : Origin::client, checkpoint, now) {
  membership_.restore_logins(checkpoint->room);
  checkpoint_ = checkpoint;
  phase_deadline_ = never;
}

void Room::enter(RoomPhase phase, Instant deadline) {
  assert(can_follow(phase_, phase));
  phase_ = phase;
  phase_deadline_ = deadline;
}

RoomRecord Room::record_of(const HostedMatch& match, Instant now) const {
  RoomRecord record{.name = name_,
                    .id = id(),
                    .by_backend = origin_ == Origin::backend,
                    .rematch = plan_.rematch,
                    .setup = match.setup(),
                    .participants = match.participants(),
                    .hold = match.hold(now),
                    .build = plan_.build};
  membership_.save(record);
  return record;
}

void Room::save_changes(Instant now) {
  save_at_ = never;
  if (!has_live_match(phase_)) return;
  RoomRecord record = record_of(*match_, now);
  if (record.hold) save_at_ = now + hold_save_interval;
  observer_->on_event(room_event::RoomChanged{std::move(record)});
}

// An ordinary tick

void Room::receive(Member& member, const Address& from, MutableBytes datagram, Instant now) {
  const Member::FollowUp follow_up = member.receive(from, datagram, now);
  if (follow_up >= Member::FollowUp::review) {
    note_match_end(now);  // The game may have thrown over an input.
    review_at_ = now;
  }
  if (follow_up >= Member::FollowUp::serve) serve_at_ = std::min(serve_at_, member.serve(now));
}

Instant Room::deadline() const {
  const Instant seal_at = phase_ == RoomPhase::playing ? match_->seal_time() : never;
  return std::min({review_at_, serve_at_, save_at_, seal_at});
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
  if (membership_.take_changed() || now >= save_at_) save_changes(now);
  if (!changed && now < serve_at_) return;
  const Membership::Served served = membership_.serve(now);
  serve_at_ = served.next;
  if (served.needs_review) review_at_ = now;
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
  if (match_->end()) return note_match_end(now);
  if (timeline.flags().held) {
    save_at_ = std::min(save_at_, now + hold_save_interval);
  } else if (!sealer.running()) {
    sealer.run(now + lead_in());
  }
  if (!timeline.messages().joins.empty()) save_at_ = now;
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
  if (phase_ == loading) finish_loading(now);
  if (phase_ == ending) announce_end(now);
  if (phase_ == opening && making_) store_match(now);
  if (phase_ == opening && unannounced_) announce_match(now);
  if ((phase_ == ended || phase_ == closing) && now >= phase_deadline_) close(room_closed(), now);

  Instant next = membership_.review(policy(), now);
  if (phase_ == ended && !policy().refusal) next = std::min(next, count_votes(now));
  if (phase_ == resuming || (phase_ == waiting && !services_->draining)) start_if_ready(now);
  close_if_deserted(now);
  next = std::min(next, membership_.inform(now));
  if (departure_) next = std::min(next, depart_if_ready(now));
  if (phase_ == loading || phase_ == opening || phase_ == ending) {
    next = std::min(next, now + job_poll_interval);
  }
  return phase_deadline_ > now ? std::min(next, phase_deadline_) : next;
}

Membership::Policy Room::policy() const {
  Membership::Policy policy{.has_rematch = plan_.rematch};
  if (services_->draining || stop_requested_) {
    policy.refusal = {ErrorCode::refused, "the server is shutting down"};
  } else if (!plan_.rematch && match_ && match_->end()) {
    policy.refusal = {ErrorCode::refused,
                      "the room has played its match, and was not opened with `rematch`"};
  }
  return policy;
}

void Room::finish_loading(Instant now) {
  if (data_.result() == nullptr) {
    if (now < phase_deadline_) return;
    return fail({ErrorCode::timed_out, "the game took over a minute to load the room's data"}, now);
  }
  if (!checkpoint_) {
    // A match is owed a result, so none is made for a client that cannot play.
    if (origin_ == Origin::backend || membership_.has_applicant()) make_match(now);
    return;
  }
  const Expected<GameData>& data = *data_.result();
  if (!data) return resume_match(Error{ErrorCode::incompatible, data.error().message}, now);
  if (!making_) {
    making_.emplace(services_->executors.resuming,
                    [services = services_, observer = observer_.get(), data = *data,
                     checkpoint = checkpoint_, earlier = std::move(provisional_), now]() mutable {
                      return make_recovered_match(*services, *observer, data, *checkpoint,
                                                  std::move(earlier), now);
                    });
  }
  if (making_->result() != nullptr)
    resume_match(*std::exchange(making_, std::nullopt)->result(), now);
}

void Room::resume_match(const MadeMatch& made, Instant now) {
  const std::shared_ptr<Checkpoint> checkpoint = std::move(checkpoint_);
  if (!made) {
    observer_->on_event(room_event::MatchSetAside{checkpoint->room.setup.id,
                                                  checkpoint->last_tick(), made.error()});
    membership_.forget_all();  // It may yet go on elsewhere.
    return enter(RoomPhase::closed);
  }
  if (checkpoint->is_provisional) {
    provisional_ = *made;
    enter(RoomPhase::standing_by);
    return observer_->on_event(room_event::StandingBy{});
  }
  match_ = *made;
  const Match& match = match_->match();
  observer_->on_event(room_event::MatchRecovered{
      match_->setup(), match.tick(), match.timeline().digest(), match.hash(),
      memory_needed(*services_, match), checkpoint->first_tick(), data_files_of(match)});
  match_->go_on_from(*checkpoint);
  const bool has_players =
      std::ranges::any_of(match.timeline().inputs().all_flags(), std::identity{});
  const RoomSettings& settings = services_->settings;
  enter(has_players ? RoomPhase::resuming : RoomPhase::waiting,
        now + (has_players ? settings.seat_grace : settings.start_timeout));
  membership_.begin_match(match_);
  membership_.restore(checkpoint->room, now + settings.seat_grace);
  save_at_ = now;

  if (match.instance().requests().flags.finished) return finish(EndReason::finished);
  if (checkpoint->ending) return finish(*checkpoint->ending);
  if (stop_requested_) return finish(EndReason::stopped);
  carry_out_kicks(now);
  if (!checkpoint->next_tick_in || membership_.empty()) return;
  // The clients that stand by have kept their clocks running.
  match_->start(now + *checkpoint->next_tick_in);
  enter(RoomPhase::playing);
}

void Room::make_match(Instant now) {
  const Expected<GameData>& data = *data_.result();
  if (!data) return fail(data.error(), now);
  Entropy& entropy = *services_->entropy;
  // The seed and the saved game serve once.
  const MatchSetup setup{
      .id = entropy.draw<MatchId>(),
      .seed = std::exchange(plan_.seed, std::nullopt).value_or(entropy.draw<std::uint64_t>()),
      .options = plan_.options,
      .roster = plan_.roster,
      .data_fingerprint = data->fingerprint};
  making_.emplace(services_->executors.starting,
                  [services = services_, observer = observer_.get(), data = *data, setup,
                   save = std::exchange(plan_.load_save, nullptr)] {
                    return make_new_match(*services, *observer, data, setup, save);
                  });
  enter(RoomPhase::opening,
        std::min(phase_ == RoomPhase::loading ? phase_deadline_ : never, now + max_loading_time));
}

void Room::store_match(Instant now) {
  if (making_->result() == nullptr) {
    if (now < phase_deadline_) return;
    return fail({ErrorCode::timed_out, "the game took over a minute to start the match"}, now);
  }
  const MadeMatch made = *std::exchange(making_, std::nullopt)->result();
  if (!made) return fail(made.error(), now);
  unannounced_ = *made;
  phase_deadline_ = now + max_opening_time;
  const Match& match = unannounced_->match();
  observer_->on_event(room_event::MatchOpened{record_of(*unannounced_, now),
                                              {match.snapshot().begin(), match.snapshot().end()},
                                              memory_needed(*services_, match),
                                              data_files_of(match)});
}

void Room::announce_match(Instant now) {
  const std::optional<Expected<>> stored = observer_->stored();
  if (!stored) {
    if (now < phase_deadline_) return;
    return fail({ErrorCode::timed_out, "the server's disk is too slow to store the match"}, now);
  }
  if (!*stored) return fail(stored->error(), now);
  is_rematch_ = match_ != nullptr;
  const bool expects_players = is_rematch_ || origin_ == Origin::backend;
  match_ = std::move(unannounced_);
  enter(RoomPhase::waiting, expects_players ? now + services_->settings.start_timeout : now);
  membership_.begin_match(match_);
  observer_->on_event(room_event::MatchAnnounced{match_->setup().id});
}

std::size_t Room::quorum() const {
  std::size_t least =
      services_->settings.min_players.value_or(services_->game->table().min_players);
  if (!plan_.roster.empty()) least = std::min(least, plan_.roster.size());
  return std::max<std::size_t>(least, 1);
}

void Room::start_if_ready(Instant now) {
  const bool resumes = phase_ == RoomPhase::resuming;
  const std::size_t ready = membership_.ready_seats();
  const std::size_t expected =
      resumes || is_rematch_ ? membership_.entered_seats() : plan_.roster.size();
  if (resumes && ready > 0) phase_deadline_ = std::min(phase_deadline_, now + resume_patience);
  if (ready < expected && now < phase_deadline_) return;

  if (ready >= (resumes ? 1 : quorum())) {
    match_->start(now + lead_in());
    enter(RoomPhase::playing);
  } else if (!plan_.roster.empty()) {
    // Nobody but those on the roster could come, and they have had their time.
    finish(EndReason::abandoned);
  }
}

Instant Room::count_votes(Instant now) {
  const RematchVote::Outcome outcome = vote_.count(membership_, quorum(), now);
  if (outcome == RematchVote::Outcome::open) return vote_.deadline();
  if (outcome == RematchVote::Outcome::passed) {
    make_match(now);
  } else {
    membership_.refuse_rematch({ErrorCode::refused, "too few players want a rematch"}, now);
  }
  return now;
}

Instant Room::depart_if_ready(Instant now) {
  if (!has_live_match(phase_)) {
    departure_.reset();
    return never;
  }
  if (!membership_.prepare_move(departure_->server, now) && now < departure_->latest)
    return now + move_check_interval;

  room_event::Departed departed;
  if (phase_ == RoomPhase::playing) {
    const Sealer& sealer = match_->sealer();
    departed.next_tick_in =
        sealer.running() ? std::max(sealer.due(sealer.open_tick()), now) - now : Duration{};
  }
  save_changes(now);
  membership_.finish_move(departure_->server, now);
  enter(RoomPhase::closed);
  observer_->on_event(departed);
  return never;
}

void Room::close_if_deserted(Instant now) {
  using enum RoomPhase;
  if (membership_.seating().taken() > 0) return;
  if (phase_ == playing) {
    const bool has_leaves_to_seal =
        std::ranges::any_of(match_->match().timeline().inputs().all_flags(), std::identity{});
    if (!has_leaves_to_seal) finish(EndReason::abandoned);
  }
  if (!membership_.empty()) return;
  if ((phase_ == waiting || phase_ == resuming) && (is_rematch_ || now >= phase_deadline_)) {
    finish(EndReason::abandoned);
  }
  const bool is_unwanted = phase_ == loading && origin_ == Origin::client && !checkpoint_;
  if (is_unwanted || phase_ == ended || phase_ == closing) enter(closed);
}

void Room::finish(EndReason reason) {
  match_->finish(reason);
  enter(RoomPhase::ending);
}

void Room::note_match_end(Instant now) {
  if (!has_live_match(phase_) || !match_->end()) return;
  enter(RoomPhase::ending);
  review_at_ = now;
}

void Room::announce_end(Instant now) {
  if (!observer_->stored()) return;
  match_->announce_end();
  // Without a rematch, those who stay on have nothing to wait for once they have seen the end.
  const RoomSettings& settings = services_->settings;
  enter(RoomPhase::ended, plan_.rematch ? never : now + settings.spectator_delay + settings.linger);
  if (match_->end()->reason == EndReason::game_failed) {
    close(CloseReason::rejected(game_failed_on_server()), now);
  } else if (stop_requested_) {
    enter(RoomPhase::closing, now + closing_time);
  }
}

void Room::fail(const Error& error, Instant now) {
  close(CloseReason::rejected(could_not_start(error)), now);
  observer_->on_event(room_event::RoomFailed{error});
}

void Room::close(const CloseReason& reason, Instant now) {
  if (const std::shared_ptr<HostedMatch> discarded = std::move(unannounced_)) {
    observer_->on_event(room_event::MatchDiscarded{discarded->setup().id});
  }
  making_.reset();
  membership_.close_all(reason, now);
  enter(RoomPhase::closed);
  review_at_ = now;
}

// What the host asks

bool Room::holds_its_name() const {
  return phase_ != RoomPhase::closed && !(stop_requested_ && phase_ >= RoomPhase::ending);
}

bool Room::is_too_late(const Admission& admission) const {
  return membership_.is_too_late(admission.player, admission.ticket, admission.redial,
                                 plan_.rematch);
}

Member* Room::admit(const Admission& admission, ConnectionId id, Instant now) {
  review_at_ = now;
  return membership_.admit(admission, id, now);
}

Expected<> Room::send_command(Bytes payload) {
  if (auto fits = check_command_size(payload); !fits) return fits;
  if (!has_live_match(phase_)) return Error{ErrorCode::refused, "the room has no match under way"};
  if (match_->offer_server_command({payload.begin(), payload.end()})) return {};
  return Error{ErrorCode::limit_exceeded,
               "too many of the server's commands are waiting for a tick"};
}

Expected<> Room::kick(PlayerId player, Instant now) {
  Expected<> kicked = membership_.kick(player, now);
  if (membership_.take_changed()) save_changes(now);  // Before whoever asked is answered.
  review_at_ = now;
  return kicked;
}

void Room::stop(Instant now) {
  using enum RoomPhase;
  stop_requested_ = true;
  review_at_ = now;
  if (has_live_match(phase_)) finish(EndReason::stopped);
  if (phase_ == ended) enter(closing, membership_.in_play() ? now + closing_time : now);
  if (phase_ == opening || (phase_ == loading && !checkpoint_)) close(room_closed(), now);
}

Expected<> Room::act(const RoomAction& action, Instant now) {
  using namespace room_action;
  return std::visit(
      Overloaded{[&](const Command& command) { return send_command(command.payload); },
                 [&](const Kick& it) { return kick(it.player, now); },
                 [&](const Send& it) {
                   review_at_ = now;
                   return membership_.take_from_backend({0, it.to, it.payload}, now);
                 },
                 [&](const Stop& /*it*/) {
                   stop(now);
                   return Expected<>{};
                 }},
      action);
}

void Room::suspend(Instant now) {
  if (checkpoint_ || provisional_ || phase_ == RoomPhase::playing ||
      phase_ == RoomPhase::resuming) {
    save_changes(now);
    checkpoint_.reset();
    return close(CloseReason::interrupted("the server has stopped, and may come back"), now);
  }
  stop(now);
  if (phase_ != RoomPhase::closed) close(room_closed(), now);
}

void Room::leave(Instant now) {
  save_changes(now);
  membership_.forget_all();
}

void Room::set_fallbacks(std::vector<ServerAddresses> servers, Instant now) {
  membership_.set_fallbacks(std::move(servers));
  review_at_ = now;
}

void Room::depart(ServerAddresses server, Instant now) {
  departure_ = std::make_unique<Departure>(Departure{std::move(server), now + move_patience});
  review_at_ = now;
}

void Room::take_over(Checkpoint checkpoint, Instant now) {
  if (phase_ == RoomPhase::standing_by) enter(RoomPhase::loading);
  making_.reset();
  membership_.restore_logins(checkpoint.room);
  checkpoint_ = std::make_shared<Checkpoint>(std::move(checkpoint));
  review_at_ = now;
}

}  // namespace backstep
