#include "protocol/pacer.hpp"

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

void Pacer::on_ack(const Outbox::Progress& progress, std::size_t bytes_in_flight,
                   RoundTripMeter& round_trip, Instant now) {
  react_to_loss(progress, now);

  // Delay that outlasts the smallest window is not of our making.
  if (window_ <= min_window) round_trip.rebase();

  // Jitter grows with distance, and must not pass for a queue.
  const Duration allowance = 8ms + round_trip.base() / 8;
  const Duration target = round_trip.base() + allowance;
  const Duration queue = round_trip.recent() - round_trip.base();
  if (queue > allowance) doubling_ = false;
  if (queue > allowance / 2) calm_since_ = now;
  if (now > calm_since_ + 4 * target) doubling_ = true;

  // Over one round trip, this scales the window to the size that would just meet the target.
  const double growth =
      doubling_ ? 1 : std::min(Seconds{target} / (round_trip.recent() + 1us) - 1, 0.5);
  const bool window_was_used = 2 * static_cast<double>(bytes_in_flight) >= window_;
  if (growth < 0 || window_was_used) {
    window_ =
        std::max(window_ + growth * static_cast<double>(progress.delivered_bytes), min_window);
  }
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
