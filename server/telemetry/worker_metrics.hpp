#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "room/host/room_events.hpp"

namespace backstep {

/// Counts durations in buckets that double from 4 µs to a second, and one for the rest.
struct Histogram {
  static constexpr std::size_t bounded_buckets = 19;
  static constexpr Duration upper_bound(std::size_t bucket) {
    return std::chrono::microseconds{4} * (std::int64_t{1} << bucket);
  }

  std::array<std::uint64_t, bounded_buckets + 1> counts{};
  Duration sum{};

  void add(Duration duration) {
    const std::uint64_t units = std::max(duration - Duration{1}, Duration{}) / upper_bound(0);
    ++counts[std::min<std::size_t>(std::bit_width(units), bounded_buckets)];
    sum += duration;
  }
};

/// One worker's running totals. Only it writes them, so they take no lock.
struct WorkerMetrics {
  HostCounters host;
  Histogram lateness;
  Histogram step_time;
  Histogram round_trip;
  std::uint64_t journal_gaps = 0;

  struct Traffic {
    std::uint64_t datagrams_received = 0;
    std::uint64_t bytes_received = 0;
    std::uint64_t datagrams_sent = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t send_failures = 0;
  } traffic;

  /// Every member is made of these, and each is a sum.
  using Word = std::uint64_t;
  WorkerMetrics& operator+=(const WorkerMetrics& other);
};

using MetricWords =
    std::array<WorkerMetrics::Word, sizeof(WorkerMetrics) / sizeof(WorkerMetrics::Word)>;

inline WorkerMetrics& WorkerMetrics::operator+=(const WorkerMetrics& other) {
  auto sums = std::bit_cast<MetricWords>(*this);
  std::ranges::transform(sums, std::bit_cast<MetricWords>(other), sums.begin(), std::plus{});
  return *this = std::bit_cast<WorkerMetrics>(sums);
}

}  // namespace backstep
