#include "server/runtime/worker/room_relay.hpp"

namespace backstep {
namespace {

/// While this much waits for the supervisor, the evidence of a desync is dropped. What else a room
/// reports is bounded by what the supervisor has sent it.
constexpr std::size_t max_unsent_bytes = 64 << 20;

}  // namespace

RoomRelay::RoomRelay(RoomId room, Shared& shared)
    : room_(room), shared_(&shared), ticks_(shared.ring, shared.tick_rate) {
  shared.relays[room] = this;
}

RoomRelay::~RoomRelay() {
  shared_->relays.erase(room_);
  if (is_evicted_) {
    send(report::Left{room_, ticks_.in_gap()});
  } else {
    send(report::Closed{room_});
  }
}

void RoomRelay::send(const Report& report) {
  if (!has_left_) shared_->pipe.send(encode_report(report));
}

void RoomRelay::leave(Error failure, FatalCall fatal_call) {
  send(report::Left{room_, ticks_.in_gap(), std::move(failure), std::move(fatal_call)});
  has_left_ = true;
  shared_->departed.push_back(room_);
}

void RoomRelay::on_event(RoomEvent event) {
  using namespace room_event;
  if (auto* const aside = std::get_if<MatchSetAside>(&event))
    return leave(std::move(aside->why), {});
  auto* const ended = std::get_if<MatchEnded>(&event);
  if (ended != nullptr || std::holds_alternative<MatchOpened>(event)) stored_.reset();
  if (ended != nullptr && ended->end.reason == EndReason::game_failed) {
    leave({ErrorCode::game_failed, std::move(ended->failure)}, shared_->vitals.last_call(0));
    return shared_->vitals.end_tick();
  }
  if (std::holds_alternative<Desync>(event) && shared_->pipe.unsent_bytes() > max_unsent_bytes)
    return;
  if (auto* const started = std::get_if<MatchStarted>(&event))
    started->snapshot = {};  // The journal has it.
  if (std::holds_alternative<Departed>(event)) evict();
  ticks_.on_event(event);
  send(report::Event{room_, std::move(event)});
}

void RoomRelay::take_receipt(const order::Stored& receipt) {
  stored_ = receipt.error ? Expected<>(*receipt.error) : Expected<>{};
  ticks_.close_gap();
}

void RoomRelay::on_stepping(Bytes record) {
  shared_->vitals.begin_tick(record);
  step_began_ = steady_now();
}

void RoomRelay::on_sealed(const SealedTick& tick) {
  WorkerMetrics& metrics = shared_->metrics;
  // A tick that was played again on resuming has not been timed.
  if (shared_->vitals.is_in_tick) {
    metrics.step_time.add(steady_now() - step_began_);
    metrics.lateness.add(tick.lateness);
  }
  shared_->vitals.end_tick();
  const bool was_in_gap = ticks_.in_gap();
  ticks_.on_sealed(tick);
  if (was_in_gap || !ticks_.in_gap()) return;
  ++metrics.journal_gaps;
  send(report::RingFull{room_});
}

}  // namespace backstep
