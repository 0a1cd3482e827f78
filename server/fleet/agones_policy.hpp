#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <backstep/types.hpp>

namespace backstep {

/// Keeps what Agones believes about a server in line with its rooms.
///
/// An allocation raises Agones's counter before the backend has opened the room, so a count above
/// the number of rooms may be a promise. It is given up only once it has stood for a while, which
/// also covers rooms that have closed, and backends that never came.
class AgonesPolicy {
 public:
  static constexpr Duration promise_time = std::chrono::seconds{10};
  /// Agones may delete a server that is Ready, and its results with it.
  static constexpr Duration idle_time = std::chrono::seconds{60};

  enum class State : std::uint8_t { ready, allocated, other };

  struct Counter {
    std::int64_t count = 0;
    std::int64_t capacity = 0;
  };

  struct Advice {
    std::int64_t count_change = 0;
    std::optional<State> become;
  };

  explicit AgonesPolicy(Instant now) : promised_since_(now), needed_at_(now) {}

  /// A server without a counter has one of no capacity.
  Advice advise(State state, Counter counter, std::int64_t rooms, bool owes_results, Instant now) {
    Advice advice;
    const std::int64_t excess = counter.count - std::min(rooms, counter.capacity);
    promised_ = std::min(promised_, excess);
    if (promised_ <= 0 || now - promised_since_ >= promise_time) {
      advice.count_change = -promised_;
      promised_ = excess + advice.count_change;
      promised_since_ = now;
    }

    // Being Allocated is what keeps Agones from deleting a server that has matches or results.
    const bool is_needed = rooms > 0 || owes_results;
    if (state == State::ready && is_needed) advice.become = State::allocated;
    if (state != State::allocated || is_needed || counter.count > 0) {
      needed_at_ = now;
    } else if (now - needed_at_ >= idle_time) {
      advice.become = State::ready;
      needed_at_ = now;
    }
    return advice;
  }

 private:
  std::int64_t promised_ = 0;  ///< The least by which the count has exceeded the rooms, since:
  Instant promised_since_;
  Instant needed_at_;
};

}  // namespace backstep
