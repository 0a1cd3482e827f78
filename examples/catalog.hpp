#pragma once

#include <string>

#include <backstep/error.hpp>
#include <backstep/game.h>

namespace backstep {

/// The game that `--game` means: an example by its name, or else a module by its path.
Expected<BackstepGame> find_game(const std::string& name_or_path);

/// Null if no example has the name.
const BackstepGame* find_example(const std::string& name);

/// The examples' names, separated by commas.
std::string example_game_names();

}  // namespace backstep
