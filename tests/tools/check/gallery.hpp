#pragma once

#include <string_view>

#include <backstep/game.hpp>

// Small games that are each broken in one way. All but the one that reads the clock go wrong when
// someone joins, so a test knows from the joins alone which tick must be blamed.

namespace backstep::gallery {

struct Unit {
  std::uint32_t id;
  Fixed32 x;
  BACKSTEP_FIELDS(id, x);
};

struct World {
  std::uint32_t joins;
  std::int64_t elapsed_ns;
  std::array<Unit, 2> units;  ///< By seat.
  BACKSTEP_FIELDS(joins, elapsed_ns, units);
};

/// The game of that name, or null. The one called `sound` is not broken, and like the other typed
/// ones has a World for its state. As a shared library, the gallery is the game that the
/// environment variable EXHIBIT names.
const BackstepGame* find(std::string_view name);

}  // namespace backstep::gallery
