#include "transport/impairment/impaired_link.hpp"

#include <algorithm>
#include <functional>

namespace backstep {
namespace {

constexpr std::int64_t ip_and_udp_header_size = 28;

}  // namespace

ImpairedLink::ImpairedLink(const Impairment& impairment, std::uint64_t seed)
    : impairment_(impairment), random_state_(seed) {}

void ImpairedLink::push(const Address& address, Bytes datagram, Instant now) {
  const auto departure = pass_bottleneck(datagram.size(), now);
  if (!departure || loses()) return;
  schedule(address, datagram, *departure);
  if (happens(impairment_.duplication)) schedule(address, datagram, *departure);
}

std::optional<Datagram> ImpairedLink::pop(Instant now) {
  if (arrivals_.empty() || deadline() > now) return std::nullopt;
  std::ranges::pop_heap(arrivals_, std::greater{});
  const std::size_t slot = arrivals_.back().slot;
  arrivals_.pop_back();
  free_slots_.push_back(slot);
  popped_.swap(slots_[slot].bytes);
  return Datagram{slots_[slot].address, popped_};
}

/// When the datagram has left the bottleneck, unless the queue there is full.
std::optional<Instant> ImpairedLink::pass_bottleneck(std::size_t size, Instant now) {
  if (impairment_.bits_per_second <= 0) return now;
  const auto time_for = [&](std::int64_t bytes) {
    return Duration{bytes * 8 * std::nano::den / impairment_.bits_per_second};
  };
  const auto queue_bytes = std::min(impairment_.queue_bytes, max_in_transit * max_datagram_size);
  const Instant start = std::max(now, bottleneck_free_at_);
  if (start - now > time_for(static_cast<std::int64_t>(queue_bytes))) return std::nullopt;
  bottleneck_free_at_ = start + time_for(static_cast<std::int64_t>(size) + ip_and_udp_header_size);
  return bottleneck_free_at_;
}

bool ImpairedLink::loses() {
  const bool burst_goes_on = in_burst_ && happens(1 - 1 / std::max(impairment_.burst_length, 1.0));
  in_burst_ = burst_goes_on || happens(impairment_.burst_loss);
  return in_burst_ || happens(impairment_.loss);
}

void ImpairedLink::schedule(const Address& address, Bytes datagram, Instant departure) {
  if (arrivals_.size() >= max_in_transit) return;
  if (free_slots_.empty()) {
    free_slots_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const std::size_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].address = address;
  slots_[slot].bytes.reserve(max_datagram_size);
  slots_[slot].bytes.assign(datagram.begin(), datagram.end());

  const auto jitter = std::chrono::duration_cast<Duration>(2 * impairment_.jitter * uniform());
  const Duration delay = std::max(impairment_.delay - impairment_.jitter + jitter, Duration{});
  arrivals_.push_back({after_stall(departure + delay), scheduled_++, slot});
  std::ranges::push_heap(arrivals_, std::greater{});
}

/// Stalls go by the clock, so they hold both directions of a link at once.
Instant ImpairedLink::after_stall(Instant arrival) const {
  if (impairment_.stall_interval <= Duration{}) return arrival;
  const Duration phase = arrival.time_since_epoch() % impairment_.stall_interval;
  return arrival + std::max(impairment_.stall_length - phase, Duration{});
}

bool ImpairedLink::happens(double probability) {
  return probability > 0 && uniform() < probability;
}

/// In [0, 1), from SplitMix64. The standard library's distributions differ between platforms.
double ImpairedLink::uniform() {
  std::uint64_t bits = random_state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

}  // namespace backstep
