// The client's core reads no file: it asks its driver for the game's data.

#include <gtest/gtest.h>

#include <backstep/game.hpp>

#include "client-sdk/core/client_core.hpp"
#include "room/host/host.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

struct Hills {
  static constexpr GameInfo info{.name = "hills"};

  struct Data {
    std::int64_t slope = 0;
    BACKSTEP_FIELDS(slope);

    Expected<> load(const DataSource& source) {
      const auto given = source.options().integer("slope", 0, 0, 9);
      if (!given) return given.error();
      slope = *given;
      return {};
    }
  };
  struct State {
    std::int64_t height = 0;
    BACKSTEP_FIELDS(height);
  };

  static void start(State& /*state*/, const Setup& /*setup*/) {}
  static void step(State& state, Frame<Hills>& frame) { state.height += frame.data().slope; }
};

/// A core and a host, with a perfect link between them and no driver.
class CoreWithoutData : public ::testing::Test {
 protected:
  static constexpr Address server_address = Address::v4({192, 0, 2, 1}, 7777);
  static constexpr Address client_address = Address::v4({198, 51, 100, 2}, 50000);
  static inline int client_loads = 0;

  struct Queue final : DatagramSink {
    void send(const Address& /*to*/, Bytes datagram) override {
      datagrams.emplace_back(datagram.begin(), datagram.end());
    }
    std::vector<Buffer> datagrams;
  };

  static GameHandle counting_game() {
    client_loads = 0;
    BackstepGame table = game_table<Hills>();
    table.load_data = [](auto... arguments) {
      ++client_loads;
      return game_table<Hills>().load_data(arguments...);
    };
    return *LoadedGame::open(table);
  }

  void SetUp() override {
    EXPECT_EQ(core.wanted_data(), nullptr);
    run_for(1s);
    ASSERT_NE(core.wanted_data(), nullptr);
  }

  void run_for(Duration duration) {
    for (const Instant end = now + duration; now < end; now += 10ms) {
      core.update(now, nullptr);
      for (Buffer& datagram : std::exchange(to_server.datagrams, {})) {
        const auto admission = host.receive(client_address, datagram, now, 0);
        if (admission) host.admit(*admission, now);
      }
      host.advance(now);
      for (Buffer& datagram : std::exchange(to_client.datagrams, {})) {
        core.receive(server_address, datagram, now);
      }
    }
  }

  const std::string options = "slope=3";
  Instant now{1h};
  SeededEntropy entropy{1};
  Queue to_server;
  Queue to_client;
  Host host{{.game = *LoadedGame::open(game_table<Hills>()),
             .admission = {.advertised = {server_address}},
             .default_options = options},
            entropy,
            to_client};
  GameHandle game = counting_game();
  ClientCore core{game, *make_destination({}, {server_address}, entropy), {}, entropy, to_server,
                  now};
};

TEST_F(CoreWithoutData, WaitsForItAndKeepsTheConnection) {
  run_for(15s);
  EXPECT_EQ(client_loads, 0);
  EXPECT_EQ(core.status(), ClientStatus::loading);
  EXPECT_EQ(core.stats().reconnects, 0U);
  ASSERT_NE(core.wanted_data(), nullptr);
  EXPECT_EQ(*core.wanted_data(), options);
}

TEST_F(CoreWithoutData, PlaysWithWhatItIsGivenAndLoadsNothingItself) {
  // By another LoadedGame, or the core could share this copy without a call being seen.
  core.provide_data(options, (*LoadedGame::open(game_table<Hills>()))->load_data(options));
  EXPECT_EQ(core.wanted_data(), nullptr);
  run_for(2s);
  ASSERT_EQ(core.status(), ClientStatus::playing);
  EXPECT_GT(core.follower()->predictor().confirmed(), Tick{60});
  EXPECT_TRUE(core.settled());
  EXPECT_EQ(core.wanted_data(), nullptr);
  EXPECT_EQ(client_loads, 0);
}

TEST_F(CoreWithoutData, GoesOnWaitingIfItIsGivenThatOfOtherOptions) {
  core.provide_data("slope=4", game->load_data("slope=4"));
  run_for(1s);
  EXPECT_EQ(core.status(), ClientStatus::loading);
  EXPECT_NE(core.wanted_data(), nullptr);
}

TEST_F(CoreWithoutData, ClosesIfItDiffersFromTheServers) {
  core.provide_data(options, game->load_data("slope=4"));
  run_for(1s);
  ASSERT_NE(core.error(), nullptr);
  EXPECT_EQ(core.error()->code, ErrorCode::incompatible);
}

TEST_F(CoreWithoutData, ClosesWithTheErrorOfALoadThatFailed) {
  core.provide_data(options, Error{ErrorCode::not_found, "there is no map"});
  run_for(1s);
  ASSERT_NE(core.error(), nullptr);
  EXPECT_EQ(core.error()->code, ErrorCode::not_found);
  EXPECT_EQ(core.error()->message, "there is no map");
  EXPECT_EQ(core.wanted_data(), nullptr);
}

}  // namespace
}  // namespace backstep::testing
