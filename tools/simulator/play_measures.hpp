#pragma once

#include <vector>

#include "tools/simulator/simulator.hpp"

namespace backstep {

/// A while for which a player's link loses everything, or their machine sleeps.
struct Outage {
  std::size_t player = 0;
  Duration start{};  ///< From when measuring begins.
  Duration length{};
};

/// From `start` on, a player has another link.
struct LinkChange {
  std::size_t player = 0;
  Duration start{};
  Impairment link;
};

/// One match to measure.
struct Scenario {
  GameHandle game;
  std::string match_options;
  std::vector<ClientSpec> players;
  std::vector<Outage> outages;
  std::vector<Outage> sleeps;
  std::vector<LinkChange> link_changes;
  Duration duration = std::chrono::seconds{60};
  std::uint64_t seed = 1;
};

/// How the match went for one player.
struct PlayerMeasures {
  ClientStats stats;                 ///< Since it connected.
  double wire_bytes_per_second = 0;  ///< Both ways, with IPv4 and UDP headers.
  Duration longest_freeze{};         ///< For how long it once could not show the tick that was due.
  /// How often a frame broke the rhythm of the ticks: at the tick rate, by having none or two.
  double judders_per_minute = 0;
  Tick confirmed;
  std::uint64_t hash = 0;
  bool agrees = false;  ///< With the server, at the end and whenever it thought so.

  [[nodiscard]] double stalled_share() const { return share(stats.stalled_frames, stats.frames); }
  [[nodiscard]] double late_share() const { return share(stats.late_inputs, stats.inputs); }

 private:
  static double share(std::uint64_t part, std::uint64_t whole) {
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
  }
};

/// Plays the scenario, measuring from when everyone is playing until its duration or the match is
/// over. An error if they never all are.
Expected<std::vector<PlayerMeasures>> measure_play(const Scenario& scenario);

}  // namespace backstep
