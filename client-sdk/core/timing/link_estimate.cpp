#include "client-sdk/core/timing/link_estimate.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr int memory = 24;  ///< In samples.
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
  last_arrival_ = widen(echo.arrival, 32, last_arrival_);
  const Duration sample =
      last_arrival_ * ServerHeader::Echo::time_unit - sent_at_[echo.probe].time_since_epoch();
  loss_ = echo.loss / 255.0;
  if (samples_ == 0) offset_ = sample;
  samples_ = std::min(samples_ + 1, memory);

  // A stall on the way makes a few samples wildly late. Clipping ignores that, yet follows a new
  // route within a few samples, since the jitter and with it the limit then grow geometrically.
  const Duration limit = known() ? 6 * jitter_ + 20ms : Duration::max();
  const Duration error = std::clamp(sample - offset_, -limit, limit);
  offset_ += error / samples_;
  jitter_ += (std::chrono::abs(error) - jitter_) / samples_;
}

}  // namespace backstep
