#pragma once

#include <cmath>
#include <optional>

#include "client-sdk/core/timing/frame_aligner.hpp"
#include "client-sdk/core/timing/link_estimate.hpp"
#include "sim/game/loaded_game.hpp"

namespace backstep {

/// A moment on a match's timeline, in ticks: tick T is due from T on. It decides only when things
/// are sampled and shown, never what a step computes.
using Position = double;

inline Tick tick_at(Position position) { return {static_cast<std::int64_t>(std::floor(position))}; }

inline double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

/// Says when to sample each tick's input, so that it reaches the server just in time, and how far
/// behind that to show the game. Both are changed by stretching ticks slightly, which a player does
/// not notice, unless they are far off.
class InputClock {
 public:
  explicit InputClock(const LoadedGame& game);

  void set_schedule(const message::Schedule& schedule) { schedule_ = schedule; }
  /// For a new connection, whose clock has another origin.
  void reset();
  /// Takes the same schedule by another server's clock, and goes on from the same position. False,
  /// with nothing changed, unless both are running.
  [[nodiscard]] bool carry_over(const message::Schedule& schedule);
  /// Nothing lets the delay adapt.
  void fix_delay(std::optional<std::uint32_t> ticks) { fixed_delay_ = ticks; }

  /// Call once a frame.
  void update(Instant now, const LinkEstimate& link);
  /// Tells it the newest sealed tick that has arrived, for the delay to adapt to.
  void note_sealed(Tick newest);

  [[nodiscard]] bool running() const { return schedule_.running && shift_; }
  /// The tick that was open when the schedule was made.
  [[nodiscard]] Tick first_tick() const { return schedule_.tick; }
  /// Meaningful while running.
  [[nodiscard]] Position input_position() const { return position_; }
  [[nodiscard]] double delay() const { return delay_; }

 private:
  [[nodiscard]] double wanted_lead(const LinkEstimate& link) const;
  [[nodiscard]] double wanted_delay() const;

  const BackstepGame* game_;
  double rate_;
  message::Schedule schedule_;
  std::optional<Instant> last_update_;
  double frame_ = 1;  ///< Like all that follow, in ticks.
  double frame_jitter_ = 0;
  bool is_carried_over_ = false;   ///< Until it has made up for the pause of the move.
  std::optional<Duration> shift_;  ///< From local time to the server's time of the tick to sample.
  Position position_ = 0;
  FrameAligner aligner_;
  std::optional<std::uint32_t> fixed_delay_;
  double lag_ = 0;  ///< From sampling an input to hearing that its tick is sealed.
  Tick newest_sealed_;
  Position sealed_at_ = 0;  ///< When that arrived.
  Position suited_at_ = 0;  ///< When the adapted delay last suited the lag.
  double adapted_delay_;
  double delay_;
};

}  // namespace backstep
