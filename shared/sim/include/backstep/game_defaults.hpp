#pragma once

#include <cstdint>

/// What a game is run with unless it, or its host, says otherwise.
namespace backstep::game_defaults {

// A zero in a game's table stands for these, so modules that are already built depend on them.
inline constexpr std::uint32_t min_players = 1;
inline constexpr std::uint32_t tolerance = 2;

/// Where a game's data files lie.
inline constexpr const char* data_folder = ".";

}  // namespace backstep::game_defaults
