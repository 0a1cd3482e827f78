#pragma once

#include <chrono>
#include <cmath>

namespace backstep {

/// Lets one drawn thing glide to where a rollback has put it, instead of snapping there. It holds
/// the error that is still to be shown, so motion that was predicted rightly has no lag.
///
///     if (const auto revision = client.revision()) {
///       ball.correct(position_in(revision->before), position_in(revision->after));
///     }
///     ball.advance(frame_time);
///     draw(ball.apply(blended_position));
///
/// V is a float, or any vector of floats with +, - and * float, whose default value is zero. This
/// is for drawing only: keep it out of the state.
template <class V = float>
class Easing {
 public:
  using Seconds = std::chrono::duration<float>;

  Easing() = default;
  /// Half of an error is gone after `half_life`, at any frame rate. Zero snaps.
  explicit Easing(Seconds half_life) : half_life_(half_life) {}

  /// Takes what the thing was, and now is, at one and the same tick.
  void correct(const V& before, const V& after) { error_ = error_ + (before - after); }

  /// Call once a frame, with the frame's length.
  void advance(Seconds elapsed) {
    error_ = error_ * (half_life_.count() > 0 ? std::exp2(-(elapsed / half_life_)) : 0.0F);
  }

  /// Where to draw a thing that the state has at `value`.
  [[nodiscard]] V apply(const V& value) const { return value + error_; }

  /// Forgets the error: for a thing that has teleported, or been replaced by another.
  void snap() { error_ = V{}; }

 private:
  Seconds half_life_ = std::chrono::milliseconds{50};
  V error_{};
};

}  // namespace backstep
