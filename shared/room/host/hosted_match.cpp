#include "room/host/hosted_match.hpp"

#include "base/compression/compression.hpp"
#include "sim/game/guard.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// A client that is further behind than this is quicker served by a snapshot.
constexpr Duration catch_up_limit = 10s;

/// How old a snapshot may be and still serve the next who needs one.
constexpr Duration snapshot_lifetime = 250ms;

/// A handful of keyframes then covers any delay.
Duration keyframe_interval(const RoomSettings& settings) {
  return std::max<Duration>(settings.spectator_delay / 4, 1s);
}

std::size_t log_capacity(const RoomServices& services) {
  const RoomSettings& settings = services.settings;
  return static_cast<std::size_t>(services.game->ticks_in(
      settings.spectator_delay + keyframe_interval(settings) + catch_up_limit));
}

}  // namespace

HostedMatch::HostedMatch(RoomServices& services, RoomObserver& observer, MatchSetup setup,
                         Match match)
    : services_(&services),
      observer_(&observer),
      setup_(std::move(setup)),
      match_(std::move(match)),
      sealer_(*services.game, services.settings, match_.timeline()),
      log_(match_.tick(), match_.timeline().digest(), log_capacity(services)),
      sealed_(match_.tick()),
      sitting_(services.game->table().max_players) {
  if (is_delayed(Audience::spectator)) keyframes_.push_back(pack());
}

Expected<> HostedMatch::catch_up(Checkpoint& checkpoint, Instant now) {
  const bool is_first = !std::exchange(resumed_, true);
  const LoadedGame& game = *services_->game;
  const Timeline& timeline = match_.timeline();
  // No tick can have been sealed later than this has it, so spectators see none too soon.
  const auto public_at = [&, last = checkpoint.last_tick()](Tick tick) {
    return now + services_->settings.spectator_delay - game.duration_of(last - tick);
  };
  if (is_first && !checkpoint.from_start) hidden_until_ = public_at(sealed_);
  participants_ = checkpoint.room.participants;
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i)
    sitting_[i] = timeline.player(seat_at(i));
  // A clock that has run since has taken them all.
  if (checkpoint.commands.tick < sealed_) checkpoint.commands.payloads.clear();
  const auto unplayed = static_cast<std::size_t>(checkpoint.last_tick() - sealed_);
  for (const auto& [record, digest] : std::span(checkpoint.ticks).last(unplayed)) {
    if (auto stepped = match_.advance(record); !stepped) return stepped;
    if (static_cast<std::uint32_t>(timeline.digest()) != digest) {
      return Error{
          ErrorCode::incompatible,
          "this build computes another state at tick " + std::to_string(match_.tick().number) +
              " than the replay has: the game's code has changed, or is not deterministic"};
    }
    note_played(record, checkpoint, public_at(match_.tick()), now);
  }
  if (const std::optional<FatalCall>& retry = checkpoint.retry) {
    if (auto repeated = match_.repeat(*retry); !repeated) return repeated;
    if (retry->in_tick) note_played(retry->argument, checkpoint, public_at(match_.tick()), now);
  }

  sealer_.connect_occupied();
  std::erase_if(participants_, [this](const Participant& one) { return one.joined > sealed_; });
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
    const Seat seat = seat_at(i);
    if (timeline.inputs().occupied(seat)) enlist(participants_, {sitting_[i], seat, sealed_});
  }

  const StepRequests& asked = match_.instance().requests();
  const std::optional<RoomRecord::Hold>& hold = checkpoint.room.hold;
  recovered_hold_.reset();
  if (asked.flags.held)
    recovered_hold_ = hold && hold->tick == sealed_ ? hold->left : asked.hold_timeout;
  return {};
}

bool HostedMatch::can_follow(const Checkpoint& checkpoint) const {
  return checkpoint.room.setup.epoch == setup_.epoch && checkpoint.first_tick() <= sealed_ &&
         sealed_ <= checkpoint.last_tick();
}

void HostedMatch::note_played(Bytes record, Checkpoint& checkpoint, Instant public_at,
                              Instant now) {
  const Timeline& timeline = match_.timeline();
  sealed_ = match_.tick();
  log_.append(record, timeline.digest(), public_at);
  keep_snapshots(now);
  for (const BackstepLeave& leave : timeline.messages().leaves) {
    if (LeaveReason{leave.reason} == LeaveReason::kicked)
      checkpoint.room.bans.push_back(sitting_[leave.seat]);
  }
  for (const BackstepPlayer& join : timeline.messages().joins) note_join(join);
  auto& [queued_after, payloads] = checkpoint.commands;
  for (const BackstepCommand& command : timeline.messages().commands) {
    const bool was_waiting = command.seat == BACKSTEP_SERVER_SEAT && sealed_ > queued_after;
    if (was_waiting && !payloads.empty()) payloads.pop_front();
  }
}

void HostedMatch::go_on_from(Checkpoint& checkpoint) {
  if (checkpoint.retry && checkpoint.retry->in_tick) report_sealed(checkpoint.retry->argument, {});
  // They have fitted into the queue before.
  for (Buffer& payload : checkpoint.commands.payloads)
    static_cast<void>(offer_server_command(std::move(payload)));
}

bool HostedMatch::offer_server_command(Buffer payload) {
  if (!sealer_.offer_server_command(payload)) return false;
  observer_->on_event(
      room_event::CommandQueued{sealed_, sealer_.waiting_server_commands(), std::move(payload)});
  return true;
}

void HostedMatch::start(Instant due) {
  started_ = true;
  if (const std::optional<Duration> timeout = std::exchange(recovered_hold_, std::nullopt)) {
    sealer_.hold(*timeout == Duration{} ? never : due + *timeout);
  } else {
    sealer_.run(due);
  }
  const Bytes snapshot = match_.snapshot();
  observer_->on_event(
      room_event::MatchStarted{setup_, sealed_, {snapshot.begin(), snapshot.end()}, resumed_});
}

std::optional<RoomRecord::Hold> HostedMatch::hold(Instant now) const {
  if (recovered_hold_ > Duration{}) return RoomRecord::Hold{sealed_, *recovered_hold_};
  if (!started_ || sealer_.running() || sealer_.held_until() == never) return std::nullopt;
  return RoomRecord::Hold{sealed_, std::max(sealer_.held_until() - now, Duration{1})};
}

void HostedMatch::offer_input(Seat seat, Tick tick, Bytes input, Instant now) {
  if (end_) return;
  const Expected<> taken =
      guarded(input_functions, [&] { sealer_.offer_input(seat, tick, input, now); });
  if (!taken) finish(EndReason::game_failed, taken.error().message);
}

void HostedMatch::seal(Instant now) {
  const Duration lateness =
      sealer_.running() ? std::max(now - sealer_.last_chance(), Duration{}) : Duration{};
  Bytes record;
  Expected<> stepped = guarded(input_functions, [&] { record = sealer_.seal(now); });
  if (stepped) stepped = play(record);
  if (!stepped) return finish(EndReason::game_failed, stepped.error().message);
  const Timeline& timeline = match_.timeline();
  sealed_ = match_.tick();
  const StepRequests& asked = match_.instance().requests();
  report_sealed(record, lateness);
  log_.append(record, timeline.digest(), now + services_->settings.spectator_delay);

  HostCounters& counters = services_->counters;
  ++counters.ticks;
  for (const std::uint8_t flags : timeline.inputs().all_flags()) {
    counters.inputs += flags & BACKSTEP_SEAT_OCCUPIED;
    counters.late_inputs += (flags & BACKSTEP_SEAT_MISSING) != 0 ? 1 : 0;
  }
  note_joins_and_leaves();
  keep_snapshots(now);

  if (asked.flags.finished) {
    finish(EndReason::finished);
  } else if (asked.flags.held) {
    sealer_.hold(asked.hold_timeout == Duration{} ? never : now + asked.hold_timeout);
  }
}

Expected<> HostedMatch::play(Bytes record) {
  observer_->on_stepping(record);
  if (services_->checks_states) {
    const Expected<bool> undone = match_.undo_stray_writes();
    if (!undone) return undone.error();
    if (*undone) observer_->on_event(room_event::StateRestored{setup_.id, sealed_});
  }
  return match_.advance(record);
}

void HostedMatch::report_sealed(Bytes record, Duration lateness) {
  const MatchFlags asked = match_.instance().requests().flags;
  observer_->on_sealed({sealed_, record, match_.timeline().digest(), match_.hash(),
                        match_.snapshot(), lateness, asked.held || asked.finished});
}

void HostedMatch::note_joins_and_leaves() {
  const TickMessages& messages = match_.timeline().messages();
  for (const BackstepLeave& leave : messages.leaves) {
    observer_->on_event(room_event::PlayerLeft{sealed_, Seat{leave.seat}, sitting_[leave.seat],
                                               LeaveReason{leave.reason}});
  }
  for (const BackstepPlayer& join : messages.joins) {
    note_join(join);
    observer_->on_event(room_event::PlayerJoined{sealed_, Seat{join.seat}, PlayerId{join.id}});
  }
}

void HostedMatch::note_join(const BackstepPlayer& join) {
  sitting_[join.seat] = PlayerId{join.id};
  enlist(participants_, {PlayerId{join.id}, Seat{join.seat}, sealed_});
}

void HostedMatch::finish(EndReason reason, std::string failure) {
  end_ = {.tick = sealed_, .digest = log_.find(sealed_)->digest, .reason = reason};
  if (reason == EndReason::finished) end_->result = match_.instance().requests().result;
  sealer_.hold(never);
  if (is_delayed(Audience::spectator)) keyframes_.push_back(pack());
  observer_->on_event(
      room_event::MatchEnded{setup_.id, *end_, match_.hash(), participants_, std::move(failure)});
  match_.instance().retire();  // Last, so that the result stands even if the game crashes in this.
}

void HostedMatch::keep_snapshots(Instant now) {
  const LoadedGame& game = *services_->game;
  if (recent_ && recent_->message.result() != nullptr &&
      game.duration_of(sealed_ - recent_->tick) > snapshot_lifetime) {
    recent_.reset();
  }
  if (keyframes_.empty()) return;
  if (game.duration_of(sealed_ - keyframes_.back().tick) >=
      keyframe_interval(services_->settings)) {
    keyframes_.push_back(pack());
  }
  const Tick shown = log_.newest_public(now);
  while (keyframes_.size() > 1 && keyframes_[1].tick <= shown) keyframes_.pop_front();
}

std::optional<PackedSnapshot> HostedMatch::snapshot(Audience audience, Tick earliest, Instant now) {
  const PackedSnapshot* best = nullptr;
  if (is_delayed(audience)) {
    if (now < hidden_until_) return std::nullopt;
    const Tick shown = log_.newest_public(now);
    for (const PackedSnapshot& keyframe : keyframes_)
      best = keyframe.tick <= shown ? &keyframe : best;
  } else {
    // One is compressed at a time, however many ask.
    if (!recent_ || (recent_->tick < earliest && recent_->message.result() != nullptr)) {
      recent_ = pack();
    }
    best = &*recent_;
  }
  if (best == nullptr || best->tick < earliest || log_.find(best->tick) == nullptr) {
    return std::nullopt;
  }
  return *best;
}

PackedSnapshot HostedMatch::pack() const {
  const Bytes snapshot = match_.snapshot();
  const message::Snapshot header{setup_.id, setup_.epoch, log_.find(sealed_)->end, {}};
  auto job = [header, raw = Buffer(snapshot.begin(), snapshot.end())] {
    message::Snapshot packed = header;
    packed.compressed = compress(raw);
    return std::make_shared<const Buffer>(encode(std::move(packed)));
  };
  return {sealed_, header.stream_offset, {services_->executors.compressing, std::move(job)}};
}

}  // namespace backstep
