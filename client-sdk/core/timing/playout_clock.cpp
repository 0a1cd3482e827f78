#include "client-sdk/core/timing/playout_clock.hpp"

#include <algorithm>

namespace backstep {
namespace {

constexpr Duration window = std::chrono::milliseconds{750};
constexpr double max_playout_stretch = 0.05;
constexpr double margin_ticks = 1.25;
constexpr double small_excess_ticks = 1.5;
constexpr double jump_from_seconds = 0.2;

}  // namespace

void PlayoutClock::update(Instant now, Tick newest) {
  const auto missing = static_cast<double>(newest.number + 1);
  const std::optional<Instant> last = std::exchange(last_update_, now);
  if (!last) {
    aligned_ = position_ = missing - margin_ticks - 1;
    least_slack_.fill(margin_ticks + 1);
    window_ends_ = now + window;
    starved_ = false;
    return;
  }
  const double elapsed = seconds(now - *last) * rate_;
  position_ += elapsed;
  const double slack = missing - position_;
  if (now >= window_ends_) {
    std::shift_right(least_slack_.begin(), least_slack_.end(), 1);
    least_slack_[0] = slack;
    window_ends_ = now + window;
  }
  least_slack_[0] = std::min(least_slack_[0], slack);

  starved_ = slack <= 0;
  double change = std::min(least_slack_[0], least_slack_[1]) - margin_ticks;
  // A tick or so is given up only after a long calm, or it would soon have to be taken back.
  if (change > 0 && change < small_excess_ticks)
    change = std::max(std::ranges::min(least_slack_) - margin_ticks, 0.0);
  if (change < jump_from_seconds * rate_) {
    change = std::clamp(change, -elapsed * max_playout_stretch, elapsed * max_playout_stretch);
  }
  change = std::min(change, slack - 1e-3);
  position_ += change;
  for (double& least : least_slack_) least -= change;
  const Position earliest = std::min(aligned_, position_);
  aligned_ = std::min(std::max(aligner_.align(position_, elapsed), earliest), missing - 1e-3);
}

}  // namespace backstep
