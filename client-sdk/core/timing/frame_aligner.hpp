#pragma once

namespace backstep {

/// Keeps ticks falling evenly on frames, for a game that does not blend them. When the frame rate
/// is near the tick rate, or a multiple or a fraction of it, a frame may lie so close to the start
/// of a tick that timing noise decides which tick it shows. This brings the time of such frames
/// forward, by less than half a tick and without a jump, so that they stay on one side until drift
/// carries them over.
class FrameAligner {
 public:
  /// Call once a frame, with the exact position and the time since the last frame, both in ticks.
  [[nodiscard]] double align(double exact, double elapsed);

 private:
  double frame_ = 1;  ///< The usual length of one.
  int odd_frames_ = 0;
  double last_ = 0;
  double offset_ = 0;
};

}  // namespace backstep
