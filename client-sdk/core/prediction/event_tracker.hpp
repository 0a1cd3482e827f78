#pragma once

#include <algorithm>
#include <vector>

#include <backstep/client/reports.hpp>

#include "sim/game/game_instance.hpp"

namespace backstep {

/// Turns the events that steps emit, over and over as ticks are resimulated, into news that the
/// game hears once: fired, then confirmed or cancelled.
class EventTracker final : public EventSink {
 public:
  static constexpr std::size_t max_events = 4096;
  /// How far a rollback may move an event and leave it the same event.
  static constexpr std::int64_t drift_ticks = 3;

  EventTracker();

  void emit(Tick tick, const BackstepEvent& event) override;

  /// The unconfirmed ticks are being thrown away. Their events stand only if emitted again.
  void retract();
  /// Settles the events of `tick`. If it is `last`, no tick near it may follow.
  void confirm(Tick tick, bool last) {
    confirmed_ = std::max(confirmed_, tick);
    if (!unsettled_.empty()) settle(tick, last);
  }
  /// Cancels whatever is unsettled, and begins again after `tick`.
  void restart(Tick tick);

  void begin_update() { news_.clear(); }
  void end_update(Tick shown) {
    for (RawEvent& event : news_) event.age = std::max<std::int64_t>(shown - event.tick, 0);
  }
  [[nodiscard]] std::span<const RawEvent> news() const { return news_; }
  [[nodiscard]] std::uint64_t dropped() const { return dropped_; }

 private:
  static constexpr std::uint16_t none = max_events;

  struct Unsettled {
    RawEvent event;
    bool fired = false;
    bool retracted = false;
    std::uint16_t next = none;  ///< In its bucket.
  };

  Unsettled* find_retracted(Tick tick, const BackstepEvent& event);
  void index_retracted();
  std::uint16_t& bucket_of(std::uint32_t type, std::uint64_t key);
  void settle(Tick tick, bool last);
  void tell(const RawEvent& event, EventStage stage);

  Tick confirmed_{-1};
  std::vector<Unsettled> unsettled_;
  std::size_t retracted_ = 0;
  /// A hash table of the retracted, by their place in `unsettled_`. Empty until it is needed.
  std::vector<std::uint16_t> buckets_;
  std::vector<RawEvent> news_;
  std::uint64_t dropped_ = 0;
};

}  // namespace backstep
