#pragma once

#include "tools/cli/play_flags.hpp"

namespace backstep::cli {

struct SimFlags {
  PlayFlags play{.game = "synthetic"};
  std::size_t players = 4;
  double seconds = std::chrono::duration<double>(Scenario{}.duration).count();
  double frame_rate = ClientSpec{}.frame_rate;
  double frame_noise_ms = 0;
  std::vector<std::string> sleeps;
  std::vector<std::string> link_changes;
};

/// Plays a match in the simulator, and prints how it went for each player. Fails if any of them
/// ends in disagreement with the server.
Expected<> run_sim(const SimFlags& flags);

}  // namespace backstep::cli
