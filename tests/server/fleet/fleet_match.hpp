#pragma once

#include <gtest/gtest.h>

#include "tests/server/fleet/fleet_scene.hpp"

namespace backstep::testing {

/// A match on the first server of a simulated fleet, in which the players' bots have been playing.
struct FleetMatch : FleetScene {
  explicit FleetMatch(HostConfig config = {}, std::uint64_t seed = 1, std::uint64_t count = 4,
                      const Impairment& link = links::typical)
      : FleetScene(std::move(config), seed), opening(open(0, "final").value()) {
    for (std::uint64_t player = 1; player <= count; ++player)
      players.push_back(&join(opening, PlayerId{player}, link));
    run_for(4s);
  }

  const HostedMatch& hosted() { return *room_of(opening)->match(); }
  Probe::State probed() { return *deserialize<Probe::State>(hosted().match().state()); }

  SimulatedClient& add_spectator() {
    Opening watching = opening;
    watching.ticket.role = Ticket::Role::spectator;
    return join(watching, PlayerId{99});
  }

  void command(const Probe::Command& command) {
    ASSERT_TRUE(room_of(opening)->send_command(serialize(command)));
  }

  /// Has the game finish. Every player is told the result that the last server has, and its replay
  /// has every tick.
  void expect_whole_to_the_end() {
    SimulatedServer* const server = server_of(opening);
    ASSERT_NE(server, nullptr);
    command({.order = Probe::Order::finish});
    run_for(3s);
    const Expected<MatchResult> result = server->results().result(opening.match);
    ASSERT_TRUE(result);
    for (const SimulatedClient* const player : players) {
      ASSERT_NE(player->core().end(), nullptr);
      EXPECT_EQ(player->core().end()->digest, result->end.digest);
      EXPECT_TRUE(agrees(*player));
    }
    const Expected<ReplayFile> replay = server->verified_replay(opening.match);
    ASSERT_TRUE(replay) << replay.error().message;
    EXPECT_EQ(replay->first_tick(), Tick{0});
    EXPECT_EQ(std::ranges::count(replay->chapters(), false, &ReplayFile::Chapter::follows), 1);
    EXPECT_EQ(replay->end().value().digest, result->end.digest);
    EXPECT_EQ(world.second_histories, std::vector<std::string>{});
  }

  /// The other servers go, and the store loses all that lasts no longer.
  void let_a_day_pass() {
    for (const std::string& key : world.store.keys()) {
      if (key.find(":taken:") != std::string::npos) continue;
      Transaction expiry;
      expiry.add("DEL", key);
      ASSERT_TRUE(world.store.run(expiry, now()));
    }
    servers[1].vanish();
    servers[2].vanish();
  }

  Opening opening;
  std::vector<SimulatedClient*> players;
};

}  // namespace backstep::testing
