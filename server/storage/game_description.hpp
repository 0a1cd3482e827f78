#pragma once

#include <memory>
#include <span>

#include "replay/replay_file.hpp"
#include "sim/game/loaded_game.hpp"

namespace backstep {

/// All that a server needs to know of a game without running its code.
struct GameDescription {
  GameIdentity identity;
  Schema state;
  Schema result;
  std::uint32_t min_players = 0;
  bool lives_in_globals = false;
};

using GameRef = std::shared_ptr<const GameDescription>;

GameDescription describe(const LoadedGame& game);

/// The one of the `hosted` games that recorded a replay, or else what the file says of its game. Of
/// a file that cannot be read, the first.
GameRef game_of(const Expected<ReplayFile>& replay, std::span<const GameRef> hosted);

}  // namespace backstep
