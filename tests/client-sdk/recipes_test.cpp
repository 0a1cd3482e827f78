// Plays the code of docs/recipes.md on a real server.

#include "recipes.inc"

#include <list>
#include <thread>

#include <gtest/gtest.h>

#include <backstep/server.hpp>

#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using Rows = std::vector<std::string>;

struct Recipes : ::testing::Test {
  RaceClient& join(const std::string& name) {
    return clients.emplace_back(ClientOptions{
        .server = server.address(),
        .history = 5s,
        .play = {.connect_timeout = patience, .profile = {name.begin(), name.end()}}});
  }

  template <class Done>
  [[nodiscard]] bool until(Done done) {
    const auto end = std::chrono::steady_clock::now() + patience;
    for (; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(2ms)) {
      for (RaceClient& client : clients) {
        if (&client != frozen) client.update({.throttle = throttle});
      }
      if (done()) return true;
    }
    return false;
  }

  const ScratchFolder folder;
  Server server = *Server::start(game_table<Race>(), {.listen = "127.0.0.1:0",
                                                      .data_dir = folder.path(),
                                                      .drain_time = {},
                                                      .log = [](std::string_view) {}});
  std::list<RaceClient> clients;
  const RaceClient* frozen = nullptr;
  std::uint8_t throttle = 0;
};

TEST_F(Recipes, ChatWorksBeforeTheMatchHasStarted) {
  RaceClient& first = join("One");
  ASSERT_TRUE(first.send_message("anyone?"));
  Rows lines;
  const auto has_lines = [&](std::size_t count) {
    return until([&] {
      read_chat(first, lines);
      return lines.size() == count;
    });
  };
  ASSERT_TRUE(has_lines(1));
  ASSERT_TRUE(server.send_message("default", {'h', 'i'}));
  ASSERT_TRUE(has_lines(2));
  EXPECT_EQ(lines, (Rows{"One: anyone?", "The server: hi"}));
  EXPECT_EQ(first.match_id(), server.rooms()->at(0).match);
  EXPECT_EQ(first.player(), first.members()[0].player);
}

TEST_F(Recipes, AReadyCheckGoesOnWithoutACrashedPlayerWhoseCarTheComputerDrives) {
  RaceClient& first = join("One");
  ASSERT_TRUE(until([&] { return first.status() == ClientStatus::waiting; }));
  RaceClient& second = join("Two");
  ASSERT_TRUE(until([&] { return first.status() == ClientStatus::held; }));
  ASSERT_TRUE(first.send({.ready = true}));
  ASSERT_TRUE(until([&] { return lobby_rows(first) == Rows{"One is ready", "Two is choosing"}; }));

  frozen = &second;
  ASSERT_TRUE(until([&] { return lobby_rows(first) == Rows{"One is ready", "Two is away"}; }));
  ASSERT_TRUE(until([&] { return first.confirmed().cars[1].distance > 1000; }));

  frozen = nullptr;
  EXPECT_TRUE(until([&] {
    return second.current().cars[1].distance > 1000 &&
           second.current().cars[1].distance == second.previous().cars[1].distance;
  }));
}

TEST_F(Recipes, ALapIsPlayedAgainBesideTheMatch) {
  throttle = 250;
  RaceClient& first = join("One");
  RaceClient& second = join("Two");
  ASSERT_TRUE(until([&] { return first.playing() && second.playing(); }));
  ASSERT_TRUE(first.send({.ready = true}) && second.send({.ready = true}));
  LapCam cam;
  std::int64_t frames = 0;
  ASSERT_TRUE(until([&] {
    cam.update(first);
    const RaceClient* const replay = cam.replay();
    if (replay == nullptr) return frames > 0;
    ++frames;
    // On a machine that is very busy, the live client may be too far ahead to compare with.
    if (const Expected<PastTick<Race>> past = first.past(replay->tick())) {
      EXPECT_EQ(serialize(replay->current()), serialize(past->state()));
    }
    return false;
  }));
  EXPECT_TRUE(first.playing());
}

}  // namespace
}  // namespace backstep::testing
