#pragma once

#include "tools/check/experiment_runner.hpp"
#include "tools/cli/recorded.hpp"

// The experiment that steps every tick in a process which has never stepped the game. This program
// is started anew, so that its addresses differ, loads the game and its data, and then forks once
// for each tick, which costs far less than starting again.

namespace backstep::cli {

/// The hidden command that is started, and its arguments in their order.
inline constexpr const char* fresh_process_command = "check-ticks";
struct FreshProcessFlags {
  GameFlags game;
  std::string trace;
  std::int64_t last_tick = 0;
  std::string out;  ///< Written only if a tick deviates.
};

/// Starts that command for the given game, and waits for it.
FreshProcesses fresh_processes(const GameFlags& game);

/// The command's own work.
Expected<> run_fresh_process(const FreshProcessFlags& flags);

}  // namespace backstep::cli
