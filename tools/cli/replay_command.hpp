#pragma once

#include <optional>

#include "tools/cli/recorded.hpp"

namespace backstep::cli {

struct ReplayFlags {
  std::string file;
  GameFlags game;
  std::optional<std::int64_t> tick;  ///< Otherwise the last.
  bool json = false;
};

/// Prints what a replay says of itself. It needs no game.
Expected<> run_replay_info(const ReplayFlags& flags);

/// Resimulates all of a replay, and prints the hash of the chosen tick.
Expected<> run_replay_verify(const ReplayFlags& flags);

/// Prints the state of the chosen tick.
Expected<> run_replay_show(const ReplayFlags& flags);

}  // namespace backstep::cli
