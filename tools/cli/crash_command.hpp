#pragma once

#include "tools/cli/replay_command.hpp"

namespace backstep::cli {

/// Plays a replay to its last tick, and makes its fatal call in this process, where a debugger can
/// catch it. What the game throws is an error, and so is a replay without a fatal call.
Expected<> run_replay_crash(const ReplayFlags& flags);

}  // namespace backstep::cli
