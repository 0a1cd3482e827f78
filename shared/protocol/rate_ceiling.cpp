#include "protocol/rate_ceiling.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace backstep::transport {
namespace {

/// A sample has at least this many fragments, and lasts at least a round trip.
constexpr std::size_t least_sample = 64;

/// A sample's loss is too much if it is this many standard deviations above the usual share, or in
/// any case past a third, which 20% random loss seldom reaches.
constexpr double significance = 2.5;
constexpr double heavy_loss = 1.0 / 3;

/// Of the bottleneck's rate, which leaves room for the ticks.
constexpr double share_to_use = 0.95;

/// The ceiling rises by this much after one calm sample, by twice that after the next, and so on.
constexpr double first_rise = 0.007;

}  // namespace

void RateCeiling::on_ack(const Outbox::Progress& progress, Duration round_trip, Instant now) {
  if (!began_) {
    if (progress.delivered > 0) began_ = now;
    return;
  }
  sample_.delivered_bytes += progress.delivered_bytes;
  sample_.delivered += progress.delivered;
  sample_.lost += progress.lost;
  if (sample_.delivered + sample_.lost < least_sample || now <= *began_ + round_trip) return;
  judge(std::chrono::duration<double>(now - *began_).count());
  sample_ = {};
  began_ = now;
}

void RateCeiling::judge(double seconds) {
  const auto lost = static_cast<double>(sample_.lost);
  const double count = lost + static_cast<double>(sample_.delivered);
  const double usual = usual_lost_ / usual_count_;
  const double deviation = std::sqrt(usual * (1 - usual) * (1 / count + 1 / usual_count_));
  if (lost / count > std::min(usual + significance * deviation, heavy_loss)) {
    const double through = static_cast<double>(sample_.delivered_bytes) / seconds;
    const double sent = count * max_fragment_size / seconds;
    rate_ = std::max(share_to_use * through / (1 - usual), std::min(rate_, sent) / 2);
    calm_samples_ = 0;
    stalled_ |= sample_.delivered == 0;
    return;
  }
  // Near the ceiling, loss creeps up with the rate, and must not come to seem usual.
  if (rate_ == unlimited || lost / count < usual) {
    usual_count_ += count;
    usual_lost_ += lost;
  }
  // An outage, or a receiver that had stopped reading, has said nothing about the bottleneck.
  if (std::exchange(stalled_, false)) rate_ = unlimited;
  rate_ *= 1 + first_rise * ++calm_samples_;
}

}  // namespace backstep::transport
