#include "transport/connection/pacer.hpp"

namespace backstep::transport {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr double min_window = 3 * max_fragment_size;

/// In bytes a second. A frame's worth fits a default socket buffer, and the replay window spans
/// 50 ms of reordering.
constexpr double max_rate = 5e6;

/// A window is spread over a little less than a round trip.
constexpr double pacing_gain = 1.25;

/// How far a sender may catch up at once: a client is flushed only once a frame.
constexpr Duration max_burst = 17ms;

/// Loss is heavy past a third of this many fragments, which 20% random loss seldom reaches.
constexpr std::size_t loss_sample = 64;

}  // namespace

Instant Pacer::next_send(std::size_t bytes_in_flight) const {
  return static_cast<double>(bytes_in_flight) < window_ ? next_send_ : never;
}

void Pacer::on_sent(std::size_t size, Duration round_trip, Instant now) {
  const double rate = std::min(pacing_gain * window_ / Seconds{round_trip + 1us}.count(), max_rate);
  const auto gap = std::chrono::duration_cast<Duration>(Seconds{static_cast<double>(size) / rate});
  next_send_ = std::max(next_send_, now - max_burst) + gap;
}

void Pacer::on_idle() {
  window_ = std::min(window_, initial_window);
  delivery_ = {};
}

void Pacer::on_ack(const Outbox::Progress& progress, std::size_t bytes_in_flight,
                   RoundTripMeter& round_trip, Instant now) {
  // Jitter must not pass for a queue. But a queue causes some, hence the upper bound.
  const Duration allowance =
      3ms + std::clamp(round_trip.jitter() * 3 / 2, round_trip.base() / 8, round_trip.base() / 4);
  const Duration target = round_trip.base() + allowance;
  const Duration queue = round_trip.recent() - round_trip.base();
  const auto in_flight = static_cast<double>(bytes_in_flight);

  delivery_.record(progress.delivered_bytes, target / 2, now);
  react_to_loss(progress, now);
  if (queue > allowance / 2) calm_since_ = now;
  if (queue > allowance && doubling_) stop_doubling(target, now);
  if (now > calm_since_ + 4 * target) doubling_ = true;

  if (now < hold_until_) {
    if (in_flight > window_ + max_fragment_size) hold_until_ = now + 2 * target;
    return;
  }
  // Delay that outlasts the smallest window is not of our making: the path has become longer.
  if (window_ <= min_window && in_flight <= min_window + max_fragment_size && queue > allowance) {
    round_trip.rebase();
    doubling_ = true;
    return;
  }

  // Over one round trip, this scales the window to the size that would just meet the target.
  double growth = std::min(Seconds{target} / (round_trip.recent() + 1us) - 1, 0.5);
  if (doubling_) growth = round_trip.latest() <= target + allowance / 2 ? 1 : 0;
  const bool window_was_used = 2 * in_flight >= window_;
  if (growth < 0 || window_was_used) {
    window_ =
        std::max(window_ + growth * static_cast<double>(progress.delivered_bytes), min_window);
  }
}

/// Doubling overshoots by a round trip's worth, so go straight back to what the link delivers.
void Pacer::stop_doubling(Duration target, Instant now) {
  doubling_ = false;
  window_ = std::clamp(delivery_.bytes_in(target, now).value_or(window_), min_window, window_);
  hold_until_ = now + 2 * target;
}

void Pacer::react_to_loss(const Outbox::Progress& progress, Instant now) {
  judged_ += progress.delivered + progress.lost;
  lost_ += progress.lost;
  if (judged_ < loss_sample) return;
  if (3 * lost_ > judged_) {
    window_ = std::max(window_ / 2, min_window);
    doubling_ = false;
    calm_since_ = now;
  }
  judged_ = lost_ = 0;
}

}  // namespace backstep::transport
