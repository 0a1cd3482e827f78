#include "client-sdk/core/timing/frame_aligner.hpp"

#include <algorithm>
#include <cmath>

namespace backstep {
namespace {

/// It is never negative, as inputs that were sampled any later would hold the server up.
constexpr double max_offset = 0.4;
constexpr double offset_kept_per_frame = 0.98;

/// How far a frame rate may be from one at which ticks fall evenly.
constexpr double max_rate_error = 0.03;
constexpr double max_frames_per_tick = 4;
constexpr int frames_of_a_new_rate = 8;

/// Keeps a position clear of a boundary, whatever the rounding.
constexpr double clearance = 1e-3;

}  // namespace

double FrameAligner::align(double exact, double elapsed) {
  // One odd frame is a hitch. Several in a row are another frame rate.
  const double usual = std::clamp(elapsed, frame_ * 0.75, frame_ * 1.25);
  odd_frames_ = usual == elapsed ? 0 : (odd_frames_ + 1) % frames_of_a_new_rate;
  frame_ = odd_frames_ == frames_of_a_new_rate - 1 ? elapsed : frame_ + (usual - frame_) / 32;
  frame_ = std::clamp(frame_, 1 / (2 * max_frames_per_tick), 64.0);
  // A tick has one slot for each of its frames, and a frame should be `step` slots after the last.
  const double slots = std::clamp(std::round(1 / frame_), 1.0, max_frames_per_tick);
  const double step = std::max(std::round(frame_), 1.0);
  const bool is_even =
      std::abs(frame_ * slots / step - 1) < max_rate_error && std::abs(elapsed / frame_ - 1) < 0.5;

  double aligned = exact + offset_ * offset_kept_per_frame;
  if (is_even) {
    const double begin = (std::floor(last_ * slots) + step) / slots;
    const double end = begin + 1 / slots;
    if (exact < begin - max_offset) {
      aligned = std::min(aligned, begin - clearance);
    } else if (exact < end) {
      aligned = std::clamp(aligned, begin + clearance, end - clearance);
    }
  }
  offset_ = aligned - exact;
  return last_ = aligned;
}

}  // namespace backstep
