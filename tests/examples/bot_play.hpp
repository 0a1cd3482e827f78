#pragma once

#include <memory>
#include <string>

#include <gtest/gtest.h>

#include <backstep/game.hpp>

#include "tools/simulator/simulator.hpp"

// What the tests of the example games share, in the simulator.

namespace backstep {

template <class G>
HostConfig host_of(std::string options, std::string data_folder = ".") {
  return {.game = *LoadedGame::open(game_table<G>(), std::move(data_folder)),
          .default_options = std::move(options)};
}

inline ClientSpec on_bad_link(std::uint64_t player) {
  return {.options = {.player = PlayerId{player}, .impairment = links::bad}};
}

template <class G>
std::unique_ptr<typename G::State> confirmed_state(const SimulatedClient& client) {
  auto state = std::make_unique<typename G::State>();
  if (const Follower* const follower = client.core().follower()) {
    EXPECT_TRUE(deserialize(follower->predictor().match().state(), *state));
  }
  return state;
}

/// Runs until every client that is still there has this status.
[[nodiscard]] inline bool run_until_all(Simulator& simulator, ClientStatus status,
                                        Duration limit = std::chrono::minutes{5}) {
  const auto is_there = [status](const auto& client) {
    return client->crashed() || client->core().status() == status;
  };
  return simulator.run_until([&] { return std::ranges::all_of(simulator.clients(), is_there); },
                             limit);
}

/// Each tick that a client confirmed had the server's hash, and the survivors stand at its last.
inline void expect_all_at_servers_hash(Simulator& simulator) {
  const MatchRecord& match = simulator.record().matches.back();
  for (const auto& client : simulator.clients()) {
    EXPECT_TRUE(client->audit().silently_wrong.empty());
    EXPECT_EQ(client->core().stats().desyncs, 0U);
    if (client->crashed()) continue;
    EXPECT_EQ(client->confirmed(), match.last_tick());
    EXPECT_EQ(client->confirmed_hash(), match.hashes.back());
  }
}

}  // namespace backstep
