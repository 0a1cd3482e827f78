#include "client-sdk/event_tracker.hpp"

#include <algorithm>
#include <cstdlib>

namespace backstep {

EventTracker::EventTracker() {
  constexpr std::size_t usual_events = 128;
  unsettled_.reserve(usual_events);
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
  std::ranges::copy(to_bytes(event.payload), kept.storage.begin());
  if (!known->fired && !event.confirmed_only) {
    known->fired = true;
    tell(kept, EventStage::fired);
  }
}

EventTracker::Unsettled* EventTracker::find_retracted(Tick tick, const BackstepEvent& event) {
  Unsettled* nearest = nullptr;
  std::int64_t least = drift_ticks + 1;
  for (Unsettled& candidate : unsettled_) {
    if (candidate.event.key != event.key || candidate.event.type != event.type) continue;
    const std::int64_t drift = std::abs(candidate.event.tick - tick);
    if (candidate.retracted && drift < least) {
      nearest = &candidate;
      least = drift;
    }
  }
  return nearest;
}

void EventTracker::retract() {
  for (Unsettled& unsettled : unsettled_) unsettled.retracted = true;
  retracted_ = unsettled_.size();
}

void EventTracker::confirm(Tick tick, bool last) {
  confirmed_ = std::max(confirmed_, tick);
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

void EventTracker::end_update(Tick shown) {
  for (RawEvent& event : news_) event.age = std::max<std::int64_t>(shown - event.tick, 0);
}

}  // namespace backstep
