#pragma once

#include <string>

#include <backstep/client/options.hpp>

#include "replay/replay_player.hpp"
#include "tools/cli/build_search.hpp"
#include "tools/cli/table.hpp"

// What the commands that read replays and reports share. Those files are untrusted.

namespace backstep::cli {

struct GameFlags {
  std::string game;  ///< If empty, the example that has the recorded name.
  std::string game_data = ClientOptions{}.data_folder;
  std::string games;  ///< A folder of builds to choose from, in place of the two above.
};

/// A name from a file can only choose an example: it is never taken for a library to load.
/// `check` decides between builds in `flags.games` that are otherwise alike.
Expected<GameHandle> open_recorded_game(const GameFlags& flags, const ReplayHeader& recorded,
                                        const DigestCheck& check);

/// The first build in `games` that fits. It tells the user which that is.
Expected<Build> choose_build(const std::string& games, const ReplayHeader& recorded,
                             const DigestCheck& check);

/// Plays all of the replay at `path`.
DigestCheck plays_replay(const std::string& path);

Expected<ReplayPlayer> open_replay(const std::string& path, const GameFlags& flags);

/// The tick that a replay's fatal call was playing, or else the last tick before that call.
Tick fatal_tick(const ReplayFile& file);

/// The error, with the file's name before it.
Error about(const std::string& path, const Error& error);

/// The game, room, match and date.
Row describe(const ReplayHeader& header);

}  // namespace backstep::cli
