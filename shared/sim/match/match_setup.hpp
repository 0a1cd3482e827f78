#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <backstep/types.hpp>

namespace backstep {

/// Tells matches apart, across rooms and servers. It is random, and no secret.
enum class MatchId : std::uint64_t {};

/// A player whom the backend expects, and what it vouches for about them.
struct RosterEntry {
  PlayerId player{};
  Seat seat;
  Buffer trusted;
};

/// What a match was started with.
struct MatchSetup {
  MatchId id{};
  std::uint32_t epoch = 0;  ///< Rises when a server resumes the match with sealed ticks lost.
  std::uint64_t seed = 0;
  std::string options;
  std::vector<RosterEntry> roster;
  std::uint64_t data_fingerprint = 0;
  std::uint32_t term = 0;  ///< Rises each time that the match changes servers in a fleet.

  /// Each term has epochs of its own, so a server that has lost the match without knowing it never
  /// begins the same one as its successor.
  void begin_epoch() {
    constexpr std::uint32_t epochs_per_term = 1000;
    epoch = std::max(epoch + 1, term * epochs_per_term);
  }
};

}  // namespace backstep
