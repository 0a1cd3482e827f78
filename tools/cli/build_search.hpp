#pragma once

#include <functional>

#include "replay/replay_header.hpp"
#include "sim/game/loaded_game.hpp"

namespace backstep::cli {

/// A subfolder of a `--games` folder.
struct Build {
  std::string name;
  std::string folder;
  std::string module;
  GameHandle game;
};

/// Whether a build computes the digests that a file holds.
using DigestCheck = std::function<Expected<>(const GameHandle&)>;

enum class BuildsWanted : std::uint8_t { first, all };

/// The builds in `games` that can have recorded a file, in order of their names: they have its
/// identity and its data, and if several do, they pass `check`. A folder that does not load is
/// passed over. If there is none, the error says what the file needs and what each build has.
Expected<std::vector<Build>> find_builds(const std::string& games, const ReplayHeader& header,
                                         const DigestCheck& check, BuildsWanted wanted);

}  // namespace backstep::cli
