#pragma once

#include <atomic>

#include "server/telemetry/worker_metrics.hpp"
#include "sim/match/tick_record.hpp"

namespace backstep {

/// What one of a worker's threads last asked of the game.
struct alignas(64) CallNote {
  std::atomic<std::uint32_t>
      count;  ///< Rises as a call begins and as it ends, so it is odd in one.
  std::atomic<GameCall> call;
  std::atomic<RoomId> room;
  std::uint8_t input_bytes;
  std::array<std::uint8_t, std::size_t{2} * BACKSTEP_MAX_INPUT_SIZE>
      inputs;  ///< That it was given, if any.

  [[nodiscard]] bool is_in_call() const { return count.load(std::memory_order_relaxed) % 2 == 1; }
};

/// What a worker keeps in memory that it shares with its supervisor, who can thus tell what it is
/// doing even if it hangs, and what it was doing when it died. It begins as zeros. Only the worker
/// writes it, and while it lives nobody else reads what is not atomic.
struct Vitals {
  /// The first is the one that plays the ticks.
  static constexpr std::size_t max_threads = 16;

  std::atomic<std::uint64_t>
      turns;  ///< Rises at least ten times a second, once the game has loaded.
  std::atomic<std::uint64_t> rooms_in_play;
  std::array<std::atomic<WorkerMetrics::Word>, MetricWords{}.size()> metric_words;
  std::array<CallNote, max_threads> threads;

  bool is_in_tick;
  std::uint32_t record_size;
  std::array<std::uint8_t, max_record_size> record;  ///< Of that tick.

  void begin_tick(Bytes its_record);
  void end_tick() { is_in_tick = false; }
  /// A thread's last call.
  [[nodiscard]] FatalCall last_call(std::size_t thread) const;

  void publish(const WorkerMetrics& metrics);
  [[nodiscard]] WorkerMetrics metrics() const;
};

}  // namespace backstep
