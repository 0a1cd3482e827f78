#pragma once

#include <backstep/error.hpp>
#include <backstep/game.h>

namespace backstep {

/// Copies a table that may have been built against an earlier release, and so be shorter than a
/// BackstepGame. Refuses one from a later release, whose code may read more than Backstep passes.
Expected<BackstepGame> read_game_table(const BackstepGame* table);

/// Refuses a table that lacks a function, or is past a limit.
Expected<> check_game_table(const BackstepGame& table);

}  // namespace backstep
