#pragma once

#include "client-sdk/core/timing/input_clock.hpp"

namespace backstep {

/// Paces a client that shows only sealed ticks: a spectator, or a player in lockstep. Like a voice
/// call's jitter buffer, it runs evenly just behind the latest that ticks have recently arrived.
class PlayoutClock {
 public:
  explicit PlayoutClock(const LoadedGame& game) : rate_(game.table().tick_rate) {}

  /// Starts afresh at the next update.
  void reset() { last_update_.reset(); }

  /// Call once a frame, with the newest sealed tick that has arrived.
  void update(Instant now, Tick newest);

  [[nodiscard]] Position position() const { return aligned_; }
  /// Whether it had to stop for a tick that has not arrived.
  [[nodiscard]] bool starved() const { return starved_; }

 private:
  double rate_;
  std::optional<Instant> last_update_;
  Position position_ = 0;
  FrameAligner aligner_;
  Position aligned_ = 0;
  bool starved_ = false;
  /// The least by which the position fell short of a missing tick, in each recent window, newest
  /// first.
  std::array<double, 12> least_slack_{};
  Instant window_ends_;
};

}  // namespace backstep
