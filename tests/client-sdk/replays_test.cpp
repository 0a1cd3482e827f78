#include <cmath>
#include <thread>

#include <gtest/gtest.h>

#include <backstep/client.hpp>

#include "client-sdk/drivers/replay_driver.hpp"
#include "client-sdk/recording/recorder.hpp"
#include "tests/support/replay_samples.hpp"
#include "tools/harness/process.hpp"
#include "tools/simulator/simulator.hpp"
#include "transport/udp/socket.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using tally::Tally;

HostConfig tally_host() { return {.game = *LoadedGame::open(game_table<Tally>())}; }

/// A replay under a clock that the test moves. One tick is 100 ms.
struct Viewing : ::testing::Test {
  void frame(Duration length) { driver.update(now += length, nullptr); }

  ScratchFolder folder;
  std::string path = write_file(folder / "sample.replay", sample_replay());
  ReplayDriver driver{game_table<Tally>(), {.replay = path}};
  Instant now;
};

TEST_F(Viewing, FollowsTheClockAndBlends) {
  EXPECT_EQ(driver.status(), ClientStatus::loading);
  frame(1h);
  EXPECT_EQ(driver.tick(), Tick{0});
  frame(25ms);
  EXPECT_EQ(driver.tick(), Tick{1});
  EXPECT_NEAR(driver.blend(), 0.25, 1e-9);
  frame(200ms);
  EXPECT_EQ(driver.tick(), Tick{3});
  EXPECT_NEAR(driver.blend(), 0.25, 1e-9);

  driver.set_paused(true);
  frame(10s);
  EXPECT_EQ(driver.tick(), Tick{3});
  driver.set_paused(false);
  driver.set_speed(4);
  frame(100ms);
  EXPECT_EQ(driver.tick(), Tick{7});
  frame(1h);
  EXPECT_EQ(driver.tick(), Tick{17});
  driver.set_speed(std::nan(""));
  EXPECT_EQ(driver.speed(), 0);
}

TEST_F(Viewing, TellsEachEventOnceAndAgainAfterARewind) {
  driver.set_speed(8);
  for (int viewing = 0; viewing < 2; ++viewing) {
    driver.seek(Tick{0});
    std::array<std::uint64_t, 3> told{};
    do {
      frame(100ms);
      for (const RawEvent& event : driver.events()) {
        EXPECT_EQ(event.key, 5 * ++told[std::size_t(event.stage)]);
      }
    } while (driver.status() == ClientStatus::playing);
    EXPECT_EQ(driver.status(), ClientStatus::finished);
    EXPECT_EQ(told, (std::array<std::uint64_t, 3>{50, 50, 0}));
  }
}

TEST_F(Viewing, ATypedClientSeeksAndReadsTheResult) {
  Client<Tally> client{{.replay = path}};
  Playback& playback = *client.playback();
  EXPECT_EQ(playback.last_tick(), last_tick);
  EXPECT_FALSE(playback.cut_short());
  playback.set_paused(true);
  for (const Tick tick : {Tick{170}, Tick{20}, last_tick, Tick{101}}) {
    playback.seek(tick);
    client.update(Tally::Input{});
    EXPECT_EQ(client.tick(), tick);
    EXPECT_TRUE(client.correction().snapshot_loaded);
    EXPECT_TRUE(client.raw_events().empty());
    EXPECT_EQ(state_hash(detail::Packed(client.current()).bytes()), sample_hashes()[tick.number]);
    EXPECT_EQ(state_hash(detail::Packed(client.previous()).bytes()),
              sample_hashes()[tick.number - 1]);
    ASSERT_EQ(client.result().has_value(), tick == last_tick);
    if (client.result()) {
      EXPECT_EQ(client.result()->total, client.current().counters[0].total);
    }
  }
  EXPECT_FALSE(client.send({}));
}

TEST_F(Viewing, AFileCutShortFinishesEarlyAndSaysSo) {
  std::filesystem::resize_file(path, std::filesystem::file_size(path) / 2);
  Client<Tally> client{{.replay = path}};
  client.playback()->seek(last_tick);
  client.update();
  EXPECT_TRUE(client.playback()->cut_short());
  EXPECT_LT(client.tick(), last_tick);
  ASSERT_EQ(client.status(), ClientStatus::finished);
  EXPECT_EQ(client.match_end()->reason, EndReason::stopped);
}

TEST_F(Viewing, ClosesWithAnErrorThatNamesTheCause) {
  const auto error_of = [](Session session) {
    session.playback()->seek(Tick{130});
    session.update();
    EXPECT_EQ(session.status(), ClientStatus::closed);
    return session.error()->code;
  };
  EXPECT_EQ(error_of({game_table<tally::Skewed>(), {.replay = path}}), ErrorCode::incompatible);
  EXPECT_EQ(error_of({game_table<Tally>(), {.replay = folder / "absent"}}), ErrorCode::io);
  EXPECT_EQ(error_of({game_table<Tally>(), {.record_to = folder / "x", .replay = path}}),
            ErrorCode::invalid_argument);
}

/// Verifies a recording against the server's hashes, and returns how many ticks it holds.
std::int64_t ticks_recorded(const std::string& path, const MatchRecord& truth) {
  Expected<ReplayFile> file = ReplayFile::open(path);
  if (!file) return ADD_FAILURE() << file.error().message, 0;
  EXPECT_TRUE(file->header().by_client);
  ReplayPlayer player = *ReplayPlayer::create(tally_host().game, *std::move(file));
  std::int64_t ticks = 0;
  EXPECT_TRUE(verify(player, [&](const Match& match) {
    EXPECT_EQ(match.hash(), truth.hash_at(match.tick()));
    ++ticks;
  }));
  return ticks;
}

TEST(Recording, LeavesOutTheTicksOnWhichTheClientWasWrong) {
  const ScratchFolder folder;
  Simulator simulator(tally_host(), 1);
  {
    Recorder recorder(tally_host().game->identity(), "", folder / "skewed.replay");
    ClientSpec spec{.inputs = InputStyle::analog,
                    .game = *LoadedGame::open(game_table<tally::Skewed>())};
    spec.options.play.on_confirmed = [&](const ConfirmedTick& tick) {
      recorder.note_confirmed(*simulator.clients()[0]->core().match(), tick);
    };
    simulator.add_client(spec);
    simulator.run_for(20s);
  }
  const std::int64_t ticks =
      ticks_recorded(folder / "skewed.replay", simulator.record().matches[0]);
  EXPECT_GT(ticks, tally::skewed_tick.number);
  EXPECT_LT(ticks, simulator.clients()[0]->confirmed().number);
}

/// Plays short matches against a host on loopback, all on the test's thread.
struct RecordingLive : ::testing::Test {
  HostConfig config() {
    HostConfig config = tally_host();
    config.admission.check_servers = false;
    config.observe = [this](const std::string& room) { return truth.observe(room, nullptr); };
    return config;
  }

  [[nodiscard]] ClientOptions options(const std::string& record_to) const {
    return {.server = to_string(socket.local_address()),
            .match_options = "ticks=4",
            .record_to = record_to,
            .play = {.connect_timeout = patience}};
  }

  bool play_until(Client<Tally>& client, const std::function<bool()>& done) {
    const auto clock = std::chrono::steady_clock::now;
    for (const Instant limit = clock() + patience; !done() && clock() < limit;) {
      client.update(Tally::Input{3});
      while (const std::optional<Datagram> got = socket.receive()) {
        const auto admission = host.receive(got->address, got->bytes, clock(), std::time(nullptr));
        if (admission) host.admit(*admission, clock());
      }
      host.advance(clock());
      std::this_thread::sleep_for(1ms);
    }
    return done();
  }

  bool finish(Client<Tally>& client, std::size_t matches) {
    return play_until(client, [&] {
      return client.status() == ClientStatus::finished && truth.matches.size() == matches;
    });
  }

  ScratchFolder folder;
  ServerRecord truth;
  Socket socket = *Socket::open(Address::v4({127, 0, 0, 1}, 0));
  Host host{config(), system_entropy(), socket};
};

TEST_F(RecordingLive, WritesOneReplayAMatchAndOverwritesNothing) {
  write_file(folder / "last.replay", Buffer{'x'});
  {
    Client<Tally> client{options(folder / "last.replay")};
    ASSERT_TRUE(finish(client, 1));
    client.rematch();
    ASSERT_TRUE(finish(client, 2));
  }
  EXPECT_EQ(read_file(folder / "last.replay"), "x");
  EXPECT_EQ(ticks_recorded(folder / "last-2.replay", truth.matches[0]), 5);
  EXPECT_EQ(ticks_recorded(folder / "last-3.replay", truth.matches[1]), 5);
  EXPECT_TRUE(ReplayFile::open(folder / "last-3.replay")->end());
}

TEST_F(RecordingLive, MakesItsFolderAndTellsThePath) {
  Client<Tally> client{options(folder / "new/replays")};
  ASSERT_TRUE(play_until(client, [&] { return !client.recording().path.empty(); }));
  EXPECT_EQ(std::filesystem::path(client.recording().path).parent_path(), folder / "new/replays");
  EXPECT_TRUE(std::filesystem::exists(client.recording().path));
}

TEST_F(RecordingLive, AFolderThatCannotBeMadeStopsOnlyTheRecording) {
  Client<Tally> client{options(write_file(folder / "file", {}) + "/replays")};
  ASSERT_TRUE(finish(client, 1));
  ASSERT_TRUE(play_until(client, [&] { return client.recording().error.has_value(); }));
  EXPECT_EQ(client.recording().error->code, ErrorCode::io);
}

}  // namespace
}  // namespace backstep::testing
