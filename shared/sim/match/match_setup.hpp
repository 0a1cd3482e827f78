#pragma once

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
};

}  // namespace backstep
