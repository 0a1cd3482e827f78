// What a server keeps on its disk, and what it makes of that when something has gone wrong.

#include "server/storage/journal.hpp"

#include <future>

#include <fcntl.h>
#include <sys/stat.h>

#include "server/storage/journal_writer.hpp"
#include "sim/match/timeline.hpp"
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

TEST(Journal, AFullRingSkipsTicksAndGoesOnFromASnapshot) {
  const ScratchFolder folder;
  const Expected<RingFile> ring = RingFile::create(folder / "ring", 1, 1, 64 << 10);
  RingBuffer lane = ring->lane(0);
  Match match = *Match::create(*LoadedGame::open(game_table<Trial>()), {}, "");
  ASSERT_TRUE(match.start({}));
  const Buffer snapshot(match.snapshot().begin(), match.snapshot().end());
  MatchJournal tape(lane, "room", {{.id = MatchId{9}}, snapshot}, 60);

  // Three times round the ring, which cuts entries in two at its end.
  Tick tick;
  for (std::uint8_t lap = 0; lap < 3; ++lap) {
    const Buffer record(1001, lap);
    const auto seal = [&] { tape.add(SealedTick{++tick, record, 0, 0, snapshot}); };
    EXPECT_TRUE(RingFile::salvage(folder / "ring", 1).complete);
    while (!tape.in_gap()) seal();
    const Tick first_lost = tick;
    seal();
    EXPECT_FALSE(RingFile::salvage(folder / "ring", 1).complete);

    std::vector<JournalEntry> entries;
    const Buffer bytes = lane.peek();
    EXPECT_TRUE(read_entries(bytes, [&](MatchId, const JournalEntry& e) { entries.push_back(e); }));
    EXPECT_EQ(std::holds_alternative<journal_entry::Begin>(entries.front()), lap == 0);
    EXPECT_EQ(std::holds_alternative<journal_entry::Snapshot>(entries.front()), lap > 0);
    const auto& last = std::get<journal_entry::Sealed>(entries.back());
    EXPECT_EQ(last.tick, first_lost - 1);
    for (const JournalEntry& entry : entries) {
      const auto* const sealed = std::get_if<journal_entry::Sealed>(&entry);
      EXPECT_TRUE(sealed == nullptr || std::ranges::equal(sealed->record, record));
    }
    lane.release(bytes.size());
    seal();
  }
}

/// The journal's parts without a server, and a match for them to record.
struct Archiving : ::testing::Test {
  void SetUp() override { ASSERT_TRUE(match.start({})); }

  [[nodiscard]] journal_entry::Begin begin(MatchId id) const {
    return {.setup = {.id = id}, .snapshot = match.snapshot()};
  }
  [[nodiscard]] Tick last_written(MatchId id) const {
    return ReplayFile::open(folder.replay(id))->last_tick();
  }

  ScratchFolder scratch;
  DataFolder folder = *DataFolder::open(scratch.path());
  GameHandle game = *LoadedGame::open(game_table<Trial>());
  EventLog log{LogFormat::text, [](std::string_view /*line*/) {}};
  Archive archive{folder, *game, log};
  Match match = *Match::create(game, {}, "");
};

TEST_F(Archiving, AMatchThatBeginsIsWrittenWithoutAllTheOthers) {
  const MatchId older{1};
  const MatchId newer{2};
  archive.add(older, begin(older));
  ASSERT_TRUE(archive.flush());
  archive.add(newer, begin(newer));
  for (const MatchId id : {older, newer}) archive.add(id, journal_entry::Sealed{Tick{1}});
  archive.add(older, MatchResult{.match = std::uint64_t(older), .end = {.tick = Tick{1}}});

  ASSERT_TRUE(archive.flush(Archive::Scope::begun));
  EXPECT_EQ(last_written(newer), Tick{1});
  EXPECT_EQ(last_written(older), Tick{0});
  // Until the ring lets go of it, a result would be written again after a kill.
  EXPECT_FALSE(fs::exists(folder.result(older)));
  ASSERT_TRUE(archive.flush());
  EXPECT_EQ(last_written(older), Tick{1});
  EXPECT_TRUE(fs::exists(folder.result(older)));
}

TEST_F(Archiving, AmongManyMatchesEachTickIsWrittenOnceAndTheRingIsFreed) {
  Journal journal(*RingFile::create(scratch / "ring", 1, 1, 64 << 10), std::move(archive), folder,
                  log, {});
  RingBuffer lane = journal.lane(0);
  const auto await_flush = [&] {
    const auto flushed = std::make_shared<std::promise<void>>();
    std::future<void> done = flushed->get_future();
    journal.after_flush([flushed] { flushed->set_value(); });
    ASSERT_EQ(done.wait_for(patience), std::future_status::ready);
  };
  constexpr std::uint64_t crowd = 40;
  for (std::uint64_t id = 1; id <= crowd; ++id)
    ASSERT_TRUE(push_entry(lane, MatchId{id}, begin(MatchId{id})));
  await_flush();

  // Each newcomer makes the journal take the ring's entries, and leave them there.
  constexpr Tick last{3};
  for (Tick tick{1}; tick <= last; ++tick) {
    const MatchId newcomer{crowd + tick.number};
    ASSERT_TRUE(push_entry(lane, MatchId{1}, journal_entry::Sealed{tick}));
    ASSERT_TRUE(push_entry(lane, newcomer, begin(newcomer)));
    journal.hasten();
    for (auto waited = 0ms; !fs::exists(folder.replay(newcomer)); ++waited) {
      ASSERT_LT(waited, patience);
      std::this_thread::sleep_for(1ms);
    }
  }
  await_flush();
  EXPECT_EQ(last_written(MatchId{1}), last);
  EXPECT_EQ(lane.backlog(), 0U);
}

}  // namespace
}  // namespace backstep::testing
