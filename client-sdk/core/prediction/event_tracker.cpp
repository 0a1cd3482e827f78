#include "client-sdk/core/prediction/event_tracker.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/copy_bytes.hpp"

namespace backstep {

EventTracker::EventTracker() {
  constexpr std::size_t usual_events = 128;
  unsettled_.reserve(usual_events);
  buckets_.reserve(usual_events);
  news_.reserve(usual_events);
}

void EventTracker::emit(Tick tick, const BackstepEvent& event) {
  if (tick <= confirmed_) return;  // A repair is going over old ground.
  Unsettled* known = retracted_ > 0 ? find_retracted(tick, event) : nullptr;
  if (known != nullptr) {
    known->retracted = false;
    --retracted_;
  } else if (unsettled_.size() < max_events && news_.size() < max_events) {
    known = &unsettled_.emplace_back();
  } else {
    ++dropped_;
    return;
  }
  RawEvent& kept = known->event;
  kept.type = event.type;
  kept.key = event.key;
  kept.tick = tick;
  kept.size = event.payload.size;
  copy_bytes(to_bytes(event.payload), kept.storage);
  if (!known->fired && !event.confirmed_only) {
    known->fired = true;
    tell(kept, EventStage::fired);
  }
}

EventTracker::Unsettled* EventTracker::find_retracted(Tick tick, const BackstepEvent& event) {
  if (buckets_.empty()) index_retracted();
  Unsettled* nearest = nullptr;
  std::int64_t least = drift_ticks + 1;
  for (std::uint16_t at = bucket_of(event.type, event.key); at != none; at = unsettled_[at].next) {
    Unsettled& candidate = unsettled_[at];
    if (candidate.event.key != event.key || candidate.event.type != event.type) continue;
    const std::int64_t drift = std::abs(candidate.event.tick - tick);
    if (candidate.retracted && drift < least) {
      nearest = &candidate;
      least = drift;
    }
  }
  return nearest;
}

void EventTracker::index_retracted() {
  buckets_.assign(std::bit_ceil(unsettled_.size()), none);
  // From the back, so that each bucket lists the oldest first.
  for (auto at = static_cast<std::uint16_t>(unsettled_.size()); at-- > 0;) {
    Unsettled& unsettled = unsettled_[at];
    if (!unsettled.retracted) continue;
    unsettled.next = std::exchange(bucket_of(unsettled.event.type, unsettled.event.key), at);
  }
}

std::uint16_t& EventTracker::bucket_of(std::uint32_t type, std::uint64_t key) {
  constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const std::uint64_t hash = (key * golden_ratio + type) * golden_ratio;
  return buckets_[static_cast<std::size_t>((hash >> 32) * buckets_.size() >> 32)];
}

void EventTracker::retract() {
  buckets_.clear();
  for (Unsettled& unsettled : unsettled_) unsettled.retracted = true;
  retracted_ = unsettled_.size();
}

void EventTracker::settle(Tick tick, bool last) {
  buckets_.clear();
  std::erase_if(unsettled_, [&](const Unsettled& unsettled) {
    const RawEvent& event = unsettled.event;
    if (unsettled.retracted) {
      if (!last && event.tick + drift_ticks > tick) return false;
      if (unsettled.fired) tell(event, EventStage::cancelled);
      --retracted_;
      return true;
    }
    if (event.tick > tick) return false;
    if (!unsettled.fired) tell(event, EventStage::fired);
    tell(event, EventStage::confirmed);
    return true;
  });
}

void EventTracker::restart(Tick tick) {
  retract();
  confirm(tick, true);
  confirmed_ = tick;
}

void EventTracker::tell(const RawEvent& event, EventStage stage) {
  news_.emplace_back(event).stage = stage;
}

}  // namespace backstep
