#include "client-sdk/core/timing/input_clock.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// The most by which a tick is made longer or shorter.
constexpr double max_stretch = 0.08;

/// An error of up to this many ticks is left alone. It is the estimate's own noise, and following
/// it would carry frames to and fro across the start of a tick.
constexpr double steering_slack = 0.04;

/// Being behind makes inputs late, so it is cured sooner than being ahead.
constexpr Duration jump_forward_from = 40ms;
constexpr Duration jump_back_from = 200ms;
/// A move puts the schedule back by as long as it takes, which players are not to see.
constexpr Duration jump_back_after_a_move_from = 800ms;

/// A longer frame is a hitch, and says nothing about the next.
constexpr Duration longest_frame = 100ms;

constexpr Duration settling_time = 3s;

}  // namespace

InputClock::InputClock(const LoadedGame& game)
    : game_(&game.table()),
      rate_(game_->tick_rate),
      adapted_delay_(game_->min_input_delay),
      delay_(adapted_delay_) {}

void InputClock::reset() {
  schedule_ = {};
  shift_.reset();
}

bool InputClock::carry_over(const message::Schedule& schedule) {
  if (!running() || !schedule.running) return false;
  const auto since = static_cast<double>(schedule.tick - schedule_.tick) / rate_;
  const Duration time = schedule.time - Duration{std::llround(since * 1e9)};
  *shift_ += time - std::exchange(schedule_.time, time);
  is_carried_over_ = true;
  return true;
}

double InputClock::wanted_lead(const LinkEstimate& link) const {
  // Inputs aim to arrive when their tick is due. Any earlier would only deepen this player's
  // rollbacks, since the server's tolerance is there to absorb jitter and the odd lost packet. A
  // link that needs more than that makes up the rest itself.
  const double jitter = seconds(link.jitter()) * rate_;
  const double usual = 0.2 + jitter + 3 * link.loss();
  const double worst = 1.2 + 2 * jitter + 10 * link.loss() - game_->tolerance;
  // An input also waits for the next frame: half of one on average, but never too long.
  const double frame_wait = std::max(frame_ / 2, frame_ - 0.5) + frame_jitter_;
  return std::max(usual, worst) + frame_wait;
}

double InputClock::wanted_delay() const {
  if (!fixed_delay_) return adapted_delay_;
  return std::clamp(*fixed_delay_, game_->min_input_delay, game_->max_input_delay);
}

void InputClock::update(Instant now, const LinkEstimate& link) {
  const Duration elapsed = now - last_update_.value_or(now);
  if (std::exchange(last_update_, now)) {
    const double error = seconds(std::min(elapsed, longest_frame)) * rate_ - frame_;
    frame_ += error / 16;
    frame_jitter_ += (std::abs(error) - frame_jitter_) / 16;
  }
  if (!link.known()) return;

  const Duration wanted =
      link.offset() + Duration{static_cast<std::int64_t>(wanted_lead(link) / rate_ * 1e9)};
  const Duration error = wanted - shift_.value_or(wanted);
  is_carried_over_ &= error < Duration{};
  const Duration most_ahead = is_carried_over_ ? jump_back_after_a_move_from : jump_back_from;
  if (!running() || error > jump_forward_from || error < -most_ahead) {
    shift_ = wanted;
    delay_ = wanted_delay();
  } else {
    const auto most = std::chrono::duration_cast<Duration>(elapsed * max_stretch);
    const Duration slack{static_cast<std::int64_t>(steering_slack / rate_ * 1e9)};
    *shift_ += std::clamp(error - std::clamp(error, -slack, slack), -most, most);
    const double most_ticks = seconds(most) * rate_;
    delay_ += std::clamp(wanted_delay() - delay_, -most_ticks, most_ticks);
  }
  const Position exact = static_cast<double>(schedule_.tick.number) +
                         seconds(now.time_since_epoch() + *shift_ - schedule_.time) * rate_;
  position_ = aligner_.align(exact, seconds(elapsed) * rate_);
}

void InputClock::note_sealed(Tick newest) {
  // While nothing arrives the link has stalled, which says nothing about its usual lag.
  if (std::exchange(newest_sealed_, newest) != newest) sealed_at_ = position_;
  if (position_ - sealed_at_ > 1 + seconds(longest_frame) * rate_) return;

  const double lag = std::clamp(position_ - static_cast<double>(newest.number), 0.0, rate_);
  lag_ += (lag - lag_) / 64;
  // Delay and rollback each hide half of the lag. The margin keeps the delay from flickering, and
  // narrows with time, so that a disturbance leaves no trace.
  const double half = std::clamp<double>(lag_ / 2, game_->min_input_delay, game_->max_input_delay);
  const double error = std::abs(half - adapted_delay_);
  if (error < 0.55) suited_at_ = position_;
  if (error >= 0.75 || position_ - suited_at_ > seconds(settling_time) * rate_)
    adapted_delay_ = std::round(half);
}

}  // namespace backstep
