// The example games over real sockets, with the server and the bots as processes.

#include <csignal>
#include <deque>
#include <fstream>
#include <thread>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <backstep/client.hpp>
#include <backstep/server.hpp>

#include "examples/ported/dogfight.h"
#include "examples/ported/ported.h"
#include "examples/rts/rts.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A server of one game, and the bots that play on it over the bad link.
class LiveMatch {
 public:
  LiveMatch(const std::string& game, const Words& flags)
      : game_(game),
        server_(Words{built_program("backstep-server"), "--game", game, "--listen", "127.0.0.1:0",
                      "--data-dir", folder_.path(), "--log-format", "json", "--threads", "1",
                      "--drain-time", "0"} +
                flags),
        listening_(await("listening")) {}

  [[nodiscard]] std::string address() const { return listening_["address"]; }

  [[nodiscard]] ClientOptions client_options() const {
    return {.server = address(), .play = {.connect_timeout = patience}};
  }

  Json await(const std::string& event, std::size_t count = 1) {
    const auto line = server_.await_line(R"("event":")" + event + '"', count);
    if (!line) throw std::runtime_error("no " + event + ": " + server_.output() + server_.errors());
    return Json::parse(*line);
  }

  Process& add_bots(const Words& flags) {
    return bots_.emplace_back(Words{built_program("backstep"), "bot", "--game", game_, "--server",
                                    address(), "--link", "bad", "--json"} +
                              flags);
  }

  /// Stops everyone, and holds each bot's last hash against the server's replay.
  void expect_all_at_servers_hash(std::size_t bots) {
    for (Process& bot : bots_) {
      if (!bot.wait(0ms)) bot.signal(SIGTERM);
      EXPECT_EQ(bot.wait(), 0) << bot.errors();
    }
    server_.signal(SIGTERM);
    ASSERT_EQ(server_.wait(), 0) << server_.errors();
    const std::string replay = std::filesystem::directory_iterator(folder_ / "replays")->path();
    for (const Process& bot : bots_) {
      for (const std::string& line : bot.lines()) {
        const Json report = Json::parse(line);
        Process verify({built_program("backstep"), "replay", "verify", replay, "--game", game_,
                        "--tick", report["tick"].dump(), "--json"});
        ASSERT_EQ(verify.wait(), 0) << verify.errors();
        EXPECT_EQ(Json::parse(verify.output())["hash"], report["hash"]) << line;
        --bots;
      }
    }
    EXPECT_EQ(bots, 0U);
  }

 private:
  std::string game_;
  ScratchFolder folder_;
  Process server_;
  Json listening_;
  std::deque<Process> bots_;
};

/// Calls `frame` until it returns true. False if patience runs out first.
bool run_frames(auto frame) {
  const Instant end = std::chrono::steady_clock::now() + patience;
  for (; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(5ms)) {
    if (frame()) return true;
  }
  return false;
}

TEST(Live, DuelIsPlayedToItsResultThroughAnOutage) {
  LiveMatch match("duel", {"--options", "health=9,seconds=1"});
  Process& players = match.add_bots({"--count", "2", "--outage", "0:1:1"});
  ASSERT_EQ(players.wait(), 0) << players.errors();
  EXPECT_EQ(match.await("match_ended")["reason"], "finished");
  match.expect_all_at_servers_hash(2);
}

TEST(Live, DuelIsJoinedLateByASpectator) {
  LiveMatch match("duel", {"--options", "health=10000,seconds=3600"});
  match.add_bots({"--count", "2"});
  match.await("player_joined", 2);
  ASSERT_EQ(match.add_bots({"--spectate", "--ticks", "150", "--outage", "0:0.3:0.5"}).wait(), 0);
  match.expect_all_at_servers_hash(3);
}

TEST(Live, RtsIsPlayedByEightThroughOutagesAndALateJoin) {
  LiveMatch match("rts", {"--options", "units=800"});
  match.add_bots({"--count", "7", "--outage", "0:0.5:1"});
  match.await("player_joined", 7);
  ASSERT_EQ(match.add_bots({"--ticks", "80", "--outage", "0:0.5:0.5"}).wait(), 0);
  match.expect_all_at_servers_hash(8);
}

TEST(Live, PortedIsJoinedLateAndRepairedByName) {
  LiveMatch match(built_module("ported"), {});
  match.add_bots({"--outage", "0:0.5:1"});
  match.add_bots({"--seed", "2"});
  match.await("player_joined", 2);
  Process& late = match.add_bots({"--ticks", "240", "--corrupt-at", "180"});
  ASSERT_EQ(late.wait(), 0) << late.errors();

  const Json report = Json::parse(late.output());
  EXPECT_EQ(report["desyncs"], 1);
  const Json desync = match.await("desync");
  EXPECT_EQ(desync["fields"][0]["path"], report["corrupted_field"]) << desync;
  match.expect_all_at_servers_hash(3);
}

TEST(Live, PortedIsRepairedByASnapshotWhenItsBuildComputesSomethingElse) {
  LiveMatch match("ported", {});
  static std::int64_t wrong_tick = 0;
  BackstepGame table = ported_game;
  table.step = [](void* instance, BackstepFrame* frame) {
    ported_game.step(instance, frame);
    if (frame->tick == wrong_tick) ships[0].score += 100;
  };
  const auto read_buttons = []() -> std::uint8_t { return BUTTON_THRUST | BUTTON_FIRE; };
  std::uint32_t score_shown = 0;
  const auto draw = [&](const Ship* all, const Shot*) { score_shown = all[0].score; };

  Session session(table, match.client_options());
  const auto frame = [&] {
    const std::uint8_t buttons = read_buttons();
    session.submit({&buttons, 1});
    session.update();
    if (session.playing()) draw(ships, shots);
  };
  ASSERT_TRUE(run_frames([&] {
    frame();
    return shots != nullptr;
  }));
  wrong_tick = session.tick().number + 30;
  ASSERT_TRUE(run_frames([&] {
    frame();
    return session.stats().repaired_by_snapshot == 1 && session.settled();
  }));

  EXPECT_EQ(score_shown, 0U);
  const Json desync = match.await("desync");
  EXPECT_EQ(desync["cause"], "reproducible");
  EXPECT_EQ(desync["tick"], wrong_tick);
  EXPECT_EQ(desync["fields"][0]["path"], "ships[0].score");
}

TEST(Live, RtsIsPausedSavedAndResumedOnAnotherServer) {
  const ScratchFolder folder;
  const std::string path = folder / "campaign.replay";
  Buffer units;
  Tick saved_at;
  {
    LiveMatch first("rts", {"--options", "units=80"});
    Client<rts::Rts> client(first.client_options());
    ASSERT_TRUE(run_frames([&] {
      client.update();
      return client.confirmed_tick() > Tick{10};
    }));
    ASSERT_TRUE(client.send(rts::Pause{}));
    ASSERT_TRUE(run_frames([&] {
      client.update();
      return client.status() == ClientStatus::held;
    }));
    const backstep::Buffer saved = client.saved_game();
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(saved.data()), std::ssize(saved));
    units = serialize(client.confirmed().units);
    saved_at = client.confirmed_tick();
  }

  LiveMatch second("rts", {"--saved-game", path});
  Client<rts::Rts> client(second.client_options());
  ASSERT_TRUE(run_frames([&] {
    client.update();
    return client.status() == ClientStatus::held;
  }));
  EXPECT_EQ(client.confirmed_tick(), saved_at + 1);
  EXPECT_EQ(serialize(client.confirmed().units), units);
  ASSERT_TRUE(client.send(rts::Pause{false}));
  ASSERT_TRUE(run_frames([&] {
    client.update();
    return client.confirmed_tick() > saved_at + 10;
  }));
  EXPECT_NE(serialize(client.confirmed().units), units);
  EXPECT_EQ(client.stats().desyncs, 0U);

  auto server = Server::start(
      game_table<rts::Rts>(),
      {.listen = "127.0.0.1:0", .data_dir = folder / "embedded", .log = [](std::string_view) {}});
  ASSERT_TRUE(server) << server.error().message;
  const std::string file = read_file(path);
  const Buffer saved(file.begin(), file.end());
  EXPECT_FALSE(server->create_room({.name = "again", .options = "units=8", .saved_game = saved}));
  ASSERT_TRUE(server->create_room({.name = "again", .saved_game = saved}));
  EXPECT_EQ(server->rooms()->at(0).tick, saved_at);

  Process other_game({built_program("backstep-server"), "--game", "duel", "--listen", "127.0.0.1:0",
                      "--data-dir", folder / "data", "--saved-game", path});
  EXPECT_EQ(other_game.wait(), 1);
  EXPECT_NE(other_game.errors().find("rts"), std::string::npos) << other_game.errors();
}

}  // namespace
}  // namespace backstep::testing
