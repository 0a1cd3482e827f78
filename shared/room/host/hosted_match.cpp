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
  const Timeline& timeline = match_.timeline();
  for (std::size_t i = 0; i < timeline.inputs().seat_count(); ++i) {
    sitting_[i] = timeline.player(seat_at(i));
    if (timeline.inputs().occupied(seat_at(i)))
      players_.push_back({sealed_, seat_at(i), sitting_[i]});
  }
  if (is_delayed(Audience::spectator)) keyframes_.push_back(pack());
}

void HostedMatch::start(Instant due, bool resumed) {
  started_ = true;
  sealer_.run(due);
  const Bytes snapshot = match_.snapshot();
  observer_->on_event(
      room_event::MatchStarted{setup_, {snapshot.begin(), snapshot.end()}, resumed});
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
  if (stepped) {
    observer_->on_sealing();
    stepped = match_.advance(record);
  }
  if (!stepped) return finish(EndReason::game_failed, stepped.error().message);
  const Timeline& timeline = match_.timeline();
  sealed_ = match_.tick();
  observer_->on_sealed(
      {sealed_, record, timeline.digest(), match_.hash(), match_.snapshot(), lateness});
  log_.append(record, timeline.digest(), now + services_->settings.spectator_delay);

  HostCounters& counters = services_->counters;
  ++counters.ticks;
  for (const std::uint8_t flags : timeline.inputs().all_flags()) {
    counters.inputs += flags & BACKSTEP_SEAT_OCCUPIED;
    counters.late_inputs += (flags & BACKSTEP_SEAT_MISSING) != 0 ? 1 : 0;
  }
  announce_seats();
  keep_snapshots(now);

  const StepRequests& asked = match_.instance().requests();
  if (asked.flags.finished) {
    finish(EndReason::finished);
  } else if (asked.flags.held) {
    sealer_.hold(asked.hold_timeout == Duration{} ? never : now + asked.hold_timeout);
  }
}

void HostedMatch::announce_seats() {
  const TickMessages& messages = match_.timeline().messages();
  for (const BackstepLeave& leave : messages.leaves) {
    observer_->on_event(room_event::PlayerLeft{sealed_, Seat{leave.seat}, sitting_[leave.seat],
                                               LeaveReason{leave.reason}});
  }
  for (const BackstepPlayer& join : messages.joins) {
    const room_event::PlayerJoined joined{sealed_, Seat{join.seat}, PlayerId{join.id}};
    sitting_[join.seat] = joined.player;
    if (players_.size() < room_event::MatchEnded::max_players) players_.push_back(joined);
    observer_->on_event(joined);
  }
}

void HostedMatch::finish(EndReason reason, std::string failure) {
  end_ = {.tick = sealed_, .digest = log_.find(sealed_)->digest, .reason = reason};
  if (reason == EndReason::finished) end_->result = match_.instance().requests().result;
  sealer_.hold(never);
  match_.instance().retire();
  if (is_delayed(Audience::spectator)) keyframes_.push_back(pack());
  observer_->on_event(room_event::MatchEnded{setup_.id, *end_, match_.hash(), std::move(players_),
                                             std::move(failure)});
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
  return {sealed_, header.stream_offset, {services_->compressing, std::move(job)}};
}

}  // namespace backstep
