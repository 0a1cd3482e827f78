#pragma once

#include "replay/replay_file.hpp"
#include "sim/game/loaded_game.hpp"

// A saved game is a replay of one snapshot.

namespace backstep {

/// What a new match needs to go on from a saved game.
struct SavedGame {
  std::string options;
  Buffer snapshot;
};

Buffer encode_saved_game(const GameIdentity& game, const MatchSetup& setup, Bytes snapshot);

/// Any replay of an unfinished match will do, and goes on from its last tick. Refuses another game,
/// version or data. It runs the game, so keep it off the tick.
Expected<SavedGame> load_saved_game(GameHandle game, Expected<ReplayFile> file);

}  // namespace backstep
