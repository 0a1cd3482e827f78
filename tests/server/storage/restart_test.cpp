// What a server keeps on its disk, and what it makes of that when something has gone wrong.

#include <fcntl.h>
#include <sys/stat.h>

#include "server/platform/files.hpp"
#include "tests/server/hosting.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// One player in a match under way, whose server is about to stop or lose its disk.
class Interrupted : public Hosting {
 protected:
  void SetUp() override {
    start();
    Player& quitter = join({.player = PlayerId{1}});
    player = &join({.player = PlayerId{2}});
    play(quitter, 5);
    play(*player, 5);
    quitter.leave();
    await("player_left");
    started = await("match_started");
    replay = started.at("replay");
  }

  void finish() {
    ASSERT_TRUE(server->send_command("default", finish_order));
    until([&] { return player->match_end() != nullptr; });
    EXPECT_EQ(await("match_ended").at("hash"), hash_text(player->confirmed_hash()));
    EXPECT_EQ(player->stats().desyncs, 0);
    EXPECT_EQ(verified(replay).end()->digest, player->match_end()->digest);
  }

  /// Swaps the replay for something else, in one step, and keeps it as "kept".
  void replace_replay(const std::string& other) {
    until([&] { return fs::exists(replay) && fs::file_size(replay) > 0; });
    fs::create_hard_link(replay, folder / "kept");
    fs::rename(other, replay);
  }

  Player* player = nullptr;
  Json started;
  std::string replay;
};

TEST_F(Interrupted, AStoppedMatchResumesInTheSameEpoch) {
  server->stop();
  EXPECT_EQ(server->status().error().code, ErrorCode::closed);
  options.threads = 2;
  start();
  const Json resumed = await("match_started", 2);
  EXPECT_EQ(resumed.at("match"), started.at("match"));
  EXPECT_EQ(resumed.at("epoch"), 0);
  play(*player, 5);
  finish();
  EXPECT_EQ(server->result(match_of(started))->players.size(), 2);
}

TEST_F(Interrupted, APowerCutStartsANewEpoch) {
  server.reset();
  fs::remove(folder / "journal/ring");
  fs::resize_file(replay, fs::file_size(replay) - 9);
  start();
  until([&] { return player->correction().new_epoch; });
  EXPECT_EQ(await("match_started", 2).at("epoch"), 1);
  play(*player, 5);
  finish();
}

TEST_F(Interrupted, AMatchOfAnotherBuildIsSetAsideWithItsFile) {
  server.reset();
  players.clear();
  const std::string before = read_file(replay);
  BackstepGame rebuilt = game_table<Trial>();
  rebuilt.build = "another compiler";
  ++rebuilt.version;
  start(rebuilt);
  EXPECT_EQ(await("match_set_aside").at("replay"), replay);
  EXPECT_TRUE(server->rooms()->empty());
  EXPECT_EQ(server->result(match_of(started))->end.reason, EndReason::stopped);
  EXPECT_EQ(read_file(replay), before);
  const std::string result = folder / ("results/" + hash_text(match_of(started)) + ".json");
  EXPECT_EQ(Json::parse(read_file(result)).at("version"), Trial::info.version);
}

TEST_F(Interrupted, AFullDiskIsReportedAndLosesNothingIfItRecovers) {
  fs::create_symlink("/dev/full", folder / "full");
  replace_replay(folder / "full");
  const Json failed = await("disk_failed");
  play(*player, 10);
  EXPECT_GT(metric("journal_errors_total"), 0);
  fs::rename(folder / "kept", replay);
  await("disk_recovered");
  finish();
  EXPECT_EQ(metric("journal_gaps_total"), 0);
}

TEST_F(Interrupted, WhatAFailedSyncDroppedIsWrittenAgain) {
  // It takes any write, and refuses to sync.
  fs::create_symlink("/dev/null", folder / "void");
  replace_replay(folder / "void");
  await("disk_failed");
  play(*player, 10);
  fs::rename(folder / "kept", replay);
  await("disk_recovered");
  finish();
}

TEST_F(Interrupted, AStuckDiskShowsInTheMetricsAndStallsNobody) {
  // Opening a pipe that has no reader blocks.
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  fs::create_hard_link(folder / "pipe", folder / "stuck");
  replace_replay(folder / "stuck");
  until([&] { return metric("journal_lag_seconds") > 1.6; });
  play(*player, 10);
  fs::rename(folder / "kept", replay);
  const Descriptor both_ends(::open((folder / "pipe").c_str(), O_RDWR));
  await("disk_slow");
  finish();
}

TEST_F(Interrupted, OldReplaysAreDeletedOnlyIfAskedAndFinished) {
  server.reset();
  const std::string finished = folder / "replays/00000000000000ff.replay";
  fs::copy_file(replay, finished);
  const auto age = [&] {
    for (const std::string& path : {replay, finished}) {
      fs::last_write_time(path, fs::file_time_type::clock::now() - 48h);
    }
  };
  players.clear();
  age();
  start();
  server.reset();
  EXPECT_TRUE(fs::exists(finished));
  options.keep_replays = 24h;
  start();
  EXPECT_EQ(await("replays_deleted").at("count"), 1);
  EXPECT_TRUE(fs::exists(replay));
  EXPECT_FALSE(fs::exists(finished));
}

}  // namespace
}  // namespace backstep::testing
