#pragma once

#include <string>

#include <backstep/client/options.hpp>

#include "replay/replay_player.hpp"
#include "tools/cli/table.hpp"

// What the commands that read replays and reports share. Those files are untrusted.

namespace backstep::cli {

struct GameFlags {
  std::string game;  ///< If empty, the example that has the recorded name.
  std::string game_data = ClientOptions{}.data_folder;
};

/// A name from a file can only choose an example: it is never taken for a library to load.
Expected<GameHandle> open_recorded_game(const GameFlags& flags, const GameIdentity& recorded);

Expected<ReplayPlayer> open_replay(const std::string& path, const GameFlags& flags);

/// The error, with the file's name before it.
Error about(const std::string& path, const Error& error);

/// The game, room, match and date.
Row describe(const ReplayHeader& header);

}  // namespace backstep::cli
