#pragma once

#include <cstdint>
#include <optional>

#include <backstep/types.hpp>

namespace backstep {

/// Keeps what Agones believes about a server in line with its rooms.
///
/// An allocation raises Agones's counter before the backend has opened the room, so a count above
/// the number of rooms may be a promise. It is given up only once it has stood for a while, which
/// also covers rooms that have closed, and backends that never came.
///
/// A server that wants no allocation sets the counter's capacity to zero. It does so before it says
/// that it is Ready again, too, since that would undo an allocation made in the same moment.
class AgonesPolicy {
 public:
  static constexpr Duration promise_time = std::chrono::seconds{10};
  /// Agones may delete a server that is Ready, and its results with it.
  static constexpr Duration idle_time = std::chrono::seconds{60};

  enum class State : std::uint8_t { ready, allocated, shutdown, other };

  struct Counter {
    std::int64_t count = 0;
    std::int64_t capacity = 0;
  };

  /// What Agones says of the server.
  struct Listing {
    State state = State::other;
    /// With the changes that the sidecar has yet to pass on. Without a counter, it is all zeros.
    Counter counter;
    bool has_capacity = false;  ///< As far as an allocation can tell.
    bool is_retiring = false;   ///< Its fleet is being updated or scaled down, and waits for it.
  };

  struct Load {
    std::int64_t rooms = 0;
    bool owes_files = false;  ///< Results or uploads, which would go with its pod.
    bool refuses_rooms = false;
  };

  /// Advice that could not be taken is given again.
  struct Advice {
    std::optional<std::int64_t> capacity;
    std::int64_t count_change = 0;
    std::optional<State> become;
  };

  explicit AgonesPolicy(Instant now) : promised_since_(now), needed_at_(now), open_at_(now) {}

  Advice advise(const Listing& listing, const Load& load, Instant now);

 private:
  std::int64_t count_change(Counter counter, std::int64_t rooms, Instant now);
  std::optional<std::int64_t> new_capacity(Counter counter, bool wants_allocations);

  std::int64_t promised_ = 0;  ///< The least by which the count has exceeded the rooms, since:
  Instant promised_since_;
  Instant needed_at_;
  Instant open_at_;                     ///< When an allocation was last possible.
  std::int64_t withheld_capacity_ = 0;  ///< What to set it back to.
};

}  // namespace backstep
