#include "client-sdk/core/timing/link_estimate.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr int memory = 24;  ///< In samples.
constexpr int samples_of_a_jump = 3;
constexpr Duration probe_interval = 80ms;
constexpr Duration first_probe_interval = 12ms;

}  // namespace

bool LinkEstimate::probe_due(Instant now) const {
  return now - (samples_ < memory ? first_probe_interval : probe_interval) >= last_probe_;
}

std::uint8_t LinkEstimate::send_probe(Instant now) {
  sent_at_[next_probe_] = last_probe_ = now;
  return next_probe_++;
}

void LinkEstimate::on_echo(const ServerHeader::Echo& echo) {
  last_arrival_ = widen(echo.arrival, ServerHeader::Echo::arrival_bits, last_arrival_);
  const Duration sample =
      last_arrival_ * ServerHeader::Echo::time_unit - sent_at_[echo.probe].time_since_epoch();
  if (!echo.round_trip) loss_ = echo.loss / 255.0;
  if (samples_ == 0) estimate_.offset = sample;
  samples_ = std::min(samples_ + 1, memory);
  if (known() && follow_jump(sample)) return;

  // A stall on the way makes a few samples wildly late. Clipping ignores that, yet follows a link
  // that has become rough, since the jitter and with it the limit then grow geometrically.
  const Duration limit = known() ? estimate_.limit() : Duration::max();
  const Duration error = std::clamp(sample - estimate_.offset, -limit, limit);
  estimate_.offset += error / samples_;
  estimate_.jitter += (std::chrono::abs(error) - estimate_.jitter) / samples_;
}

// A new route, or a sleep through which the local clock stood still, moves all samples alike. Those
// that a stall has held differ by as much as their probes were apart.
bool LinkEstimate::follow_jump(Duration sample) {
  const Estimate before = outliers_.count > 0 ? outliers_.before : estimate_;
  if (std::chrono::abs(sample - before.offset) <= before.limit()) {
    outliers_.count = 0;
    return false;
  }
  if (outliers_.count == 0 || std::chrono::abs(sample - outliers_.first) > probe_interval) {
    outliers_ = {.first = sample, .before = before};
  }
  outliers_.sum += sample - outliers_.first;
  if (++outliers_.count < samples_of_a_jump) return false;
  estimate_ = {outliers_.first + outliers_.sum / outliers_.count, before.jitter};
  outliers_.count = 0;
  samples_ = memory / 3;  // So few make a rough estimate, which the next are to mend quickly.
  return true;
}

}  // namespace backstep
