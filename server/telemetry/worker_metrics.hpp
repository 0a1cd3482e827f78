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
  std::uint64_t matches_started = 0;
  std::array<std::uint64_t, 4> matches_ended{};  ///< By EndReason.
  std::array<std::uint64_t, 3> desyncs{};        ///< By DesyncCause.
  std::uint64_t desyncs_repeated = 0;
  std::uint64_t journal_gaps = 0;

  struct Traffic {
    std::uint64_t datagrams_received = 0;
    std::uint64_t bytes_received = 0;
    std::uint64_t datagrams_sent = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t send_failures = 0;
    std::uint64_t kernel_drops = 0;
  } traffic;

  std::size_t rooms = 0;
  std::size_t rooms_in_play = 0;
  std::size_t connections = 0;
};

}  // namespace backstep
