#pragma once

#include "replay/replay_file.hpp"
#include "room/room_settings.hpp"
#include "sim/loaded_game.hpp"

namespace backstep {

/// The plan of a room that goes on from a saved game: its options, its tick and its state. A saved
/// game is a replay of one snapshot, but any replay of an unfinished match will do, and goes on
/// from its last tick. Refuses another game, version or data. It runs the game, so keep it off the
/// tick.
Expected<MatchPlan> plan_from_saved_game(GameHandle game, Expected<ReplayFile> file);

}  // namespace backstep
