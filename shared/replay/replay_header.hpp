#pragma once

#include <cstdint>
#include <string>

#include "sim/game/game_identity.hpp"
#include "sim/match/match_setup.hpp"

namespace backstep {

/// Which match a replay or a desync report is about, and who wrote the file.
struct ReplayHeader {
  GameIdentity game;
  /// A client is not told the seed or the roster, so its recordings have neither.
  MatchSetup setup;
  std::string room;
  std::int64_t unix_seconds = 0;  ///< When the file was begun.
  bool by_client = false;
};

}  // namespace backstep
