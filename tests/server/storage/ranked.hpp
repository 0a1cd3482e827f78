#pragma once

#include <gtest/gtest.h>

#include "server/storage/results/results.hpp"
#include "tests/server/storage/stored_scene.hpp"

namespace backstep::testing {

/// A backend's room for players 1 and 2, on a server that a test is about to treat badly.
class Ranked : public ::testing::Test {
 protected:
  explicit Ranked(HostConfig config = {}) : server(std::move(config)) {}

  void SetUp() override { restart(); }

  /// Kills it first, if it is running.
  void restart() {
    const Expected<> started = server.start();
    if (!started) throw std::runtime_error(started.error().message);
  }

  /// Its ticket becomes the one that players get.
  std::optional<MatchId> open(const std::string& name = "default", bool rematch = false) {
    ticket = {.room = name, .room_id = RoomId{++rooms_}};
    return server.open_room(name,
                            {.roster = {{PlayerId{1}, Seat{0}, {}}, {PlayerId{2}, Seat{1}, {}}},
                             .rematch = rematch,
                             .room_id = ticket.room_id});
  }

  SimulatedClient& add(std::uint64_t player) { return server.add(PlayerId{player}, ticket); }

  /// Opens a room, and plays in it for a second.
  MatchId begin(const std::string& name = "default", bool rematch = false) {
    const MatchId match = open(name, rematch).value();
    players = {&add(1), &add(2)};
    server.run_for(1s);
    return match;
  }

  void order(const Probe::Command& command) {
    ASSERT_TRUE(scene.host().find_room(ticket.room)->send_command(serialize(command)));
  }

  /// Has the game finish, and waits until the players know. They then leave.
  void finish(MatchId match) {
    order({.order = Probe::Order::finish, .number = 7});
    for (SimulatedClient* const player : players) {
      expect_told(*player, match, EndReason::finished);
      player->leave();
    }
  }

  void expect_told(const SimulatedClient& client, MatchId match, EndReason reason) {
    const ClientCore& core = client.core();
    ASSERT_TRUE(server.run_until([&] { return core.end() != nullptr || core.error() != nullptr; }));
    ASSERT_EQ(core.error(), nullptr) << core.error()->message;
    EXPECT_EQ(core.status(), ClientStatus::finished);
    EXPECT_EQ(core.ended_match(), match);
    const MatchEnd stored = server.results().result(match)->end;
    EXPECT_EQ(stored.reason, reason);
    EXPECT_EQ(
        std::tie(core.end()->tick, core.end()->digest, core.end()->reason, core.end()->result),
        std::tie(stored.tick, stored.digest, stored.reason, stored.result));
  }

  /// The matches that a backend which polls from the start is told of.
  std::vector<MatchId> listed() {
    std::vector<MatchId> matches;
    for (ResultStore::Page page;;) {
      page = *server.results().fetch_after(page.next);
      if (page.results.empty()) return matches;
      for (const std::string& json : page.results)
        matches.push_back(MatchId{parse_result(json)->match});
    }
  }

  /// Checks that the replay has every tick of the match, and its end.
  void expect_whole_replay(MatchId match) {
    const Expected<ReplayFile> replay = server.verified_replay(match);
    ASSERT_TRUE(replay) << replay.error().message;
    EXPECT_EQ(replay->first_tick(), Tick{0});
    EXPECT_EQ(replay->header().setup.epoch, 0U);
    ASSERT_TRUE(replay->end());
    EXPECT_EQ(replay->end()->digest, server.results().result(match)->end.digest);
  }

  StoredScene server;
  Scene& scene = server.scene;
  Ticket ticket;
  std::vector<SimulatedClient*> players;

 private:
  std::uint64_t rooms_ = 0;
};

}  // namespace backstep::testing
