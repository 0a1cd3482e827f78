#pragma once

#include "replay/replay_encoder.hpp"
#include "room/host/room_events.hpp"
#include "server/storage/journal/ring_entry.hpp"

namespace backstep {

/// Puts one room's ticks into its worker's ring, with a snapshot now and then. When the ring is
/// full it skips ticks, and goes on from a snapshot.
class TickWriter {
 public:
  TickWriter(RingBuffer buffer, std::uint32_t tick_rate)
      : buffer_(buffer), tick_rate_(tick_rate), snapshots_(tick_rate, {}) {}

  /// Learns from these which match the ticks are of.
  void on_event(const RoomEvent& event);
  void on_sealed(const SealedTick& tick);
  /// Call it once the match's result is stored, as any ticks that were skipped then need no epoch.
  void close_gap();

  [[nodiscard]] MatchId match() const { return match_; }
  /// Whether ticks are being skipped.
  [[nodiscard]] bool in_gap() const { return in_gap_; }

 private:
  bool push(RingEntry::Kind kind, const SealedTick& tick);
  bool push_snapshot(const SealedTick& tick);
  void push_interim_snapshot_if_due(const SealedTick& tick);

  RingBuffer buffer_;
  std::int64_t tick_rate_;
  MatchId match_{};
  SnapshotSchedule snapshots_;
  std::int64_t ticks_since_snapshot_ = 0;  ///< Of either kind.
  bool in_gap_ = false;
};

}  // namespace backstep
