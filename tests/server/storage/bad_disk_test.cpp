// What a server does when its disk is full, or fails.

#include "tests/server/storage/ranked.hpp"

namespace backstep::testing {
namespace {

using Fate = SimulatedDisk::Fate;

struct BadDisk : Ranked {
  void fail_under(const Path& path) {
    server.disk.fate = [path](const Path& asked) {
      return asked.native().starts_with(path.native()) ? Fate::fail : Fate::succeed;
    };
  }
  void mend() { fail_under("/elsewhere"); }
};

TEST_F(BadDisk, AMatchThatFinishesOnAFullDiskKeepsItsTrueResult) {
  const MatchId match = begin();
  server.disk.free = 0;
  server.run_for(15s);
  EXPECT_FALSE(server.journal().check_storage());
  finish(match);
  const Tick last = players[0]->core().end()->tick;
  EXPECT_GT(last, Tick{900});

  for (int i = 0; i < 2; ++i) {
    server.stop();
    restart();
    EXPECT_EQ(server.results().result(match)->end.tick, last);
    EXPECT_EQ(server.posts().take(scene.now())->match, match);
  }
  server.disk.free.reset();
  server.run_for(1s);
  EXPECT_TRUE(server.disk.status(server.folder().result(match)));
  EXPECT_EQ(listed(), std::vector{match});
}

TEST_F(BadDisk, NoRoomOpensOnOneThatIsNearlyFull) {
  const MatchId match = begin();
  server.disk.free = 10 << 20;
  server.run_for(1s);
  const Ticket playing = ticket;
  EXPECT_FALSE(open("another"));
  ticket = playing;
  finish(match);
  expect_whole_replay(match);
  server.disk.free.reset();
  server.run_for(1s);
  EXPECT_TRUE(open("another"));
}

TEST_F(BadDisk, AServerStartsOnAFullOneIfOldReplaysMayGo) {
  const MatchId old = begin("old");
  server.run_for(10s);
  finish(old);
  server.disk.now += 7200;
  const MatchId match = begin();
  server.disk.free = 0;
  server.run_for(1s);
  ASSERT_FALSE(server.start());
  server.settings.retention.replays = 1h;
  restart();
  EXPECT_FALSE(server.disk.status(server.folder().replay(old)));
  server.disk.free.reset();
  server.run_for(4s);
  finish(match);
  expect_whole_replay(match);
}

TEST_F(BadDisk, DeletedFoldersAreMadeAgain) {
  server.disk.remove_folder(server.folder().results());
  server.disk.remove_folder(server.folder().replays());
  const MatchId match = begin();
  finish(match);
  server.cut_power();
  restart();
  EXPECT_TRUE(server.disk.status(server.folder().result(match)));
  expect_whole_replay(match);
}

TEST_F(BadDisk, OneFilesErrorsCostNoOtherMatchATick) {
  const MatchId unlucky = begin("unlucky");
  fail_under(server.folder().replay(unlucky));
  const Ticket its_ticket = ticket;
  const std::vector its_players = players;
  const MatchId other = begin("other");
  server.run_for(60s);  // The ring holds far less.
  finish(other);
  expect_whole_replay(other);

  ticket = its_ticket;
  players = its_players;
  finish(unlucky);
}

TEST_F(BadDisk, NobodyIsToldOfAnEndThatIsNotStored) {
  const MatchId match = begin();
  fail_under(server.folder().log());
  order({.order = Probe::Order::finish});
  server.run_for(5s);
  EXPECT_EQ(players[0]->core().end(), nullptr);
  EXPECT_EQ(listed(), std::vector<MatchId>{});
  EXPECT_FALSE(server.posts().take(scene.now()));
  mend();
  expect_told(*players[0], match, EndReason::finished);
}

TEST_F(BadDisk, ARoomThatWasRefusedLeavesNothingBehind) {
  for (int failing = 1;; ++failing) {
    int calls = 0;
    server.disk.fate = [&](const Path& /*path*/) {
      return ++calls == failing ? Fate::fail : Fate::succeed;
    };
    const bool opened = open().has_value();
    mend();
    restart();
    EXPECT_EQ(server.journal().store().unfinished().size(), opened ? 1U : 0U) << failing;
    EXPECT_EQ(listed(), std::vector<MatchId>{}) << failing;
    if (!opened) continue;
    EXPECT_GT(failing, 5);
    break;
  }
}

TEST_F(BadDisk, ResultsThatCannotBeFiledPileUpOnlySoFar) {
  fail_under(server.folder().results());
  std::vector<MatchId> matches;
  while (const std::optional<MatchId> match = open()) {
    matches.push_back(*match);
    scene.room().stop(scene.now());
    ASSERT_LT(matches.size(), 300U);
  }
  EXPECT_GT(matches.size(), 200U);
  server.run_for(1s);
  EXPECT_EQ(listed(), matches);
  mend();
  server.run_for(1s);
  EXPECT_TRUE(open());
}

TEST_F(BadDisk, AFullRingSkipsTicksAndGoesOnFromASnapshot) {
  const MatchId match = begin();
  scene.run_for(60s);  // Without a flush, as on a disk that is stuck.
  server.run_for(2s);
  restart();
  server.run_for(4s);
  finish(match);
  Expected<ReplayFile> replay = open_replay(server.folder(), match);
  ASSERT_TRUE(replay && replay->end());
  EXPECT_EQ(replay->header().setup.epoch, 0U);
  EXPECT_EQ(std::ranges::count(replay->chapters() | std::views::drop(1), false,
                               &ReplayFile::Chapter::follows),
            1);
}

TEST_F(BadDisk, AKillDuringAGapBeginsANewEpoch) {
  const MatchId match = begin();
  scene.run_for(60s);
  restart();
  server.run_for(4s);
  EXPECT_EQ(players[0]->core().match()->epoch, 1U);
  finish(match);
  EXPECT_TRUE(server.verified_replay(match));
}

TEST_F(BadDisk, AMatchThatOpensIsWrittenWithoutAllTheOthers) {
  const MatchId older = begin();
  scene.run_for(1s);
  const std::uint64_t before = server.disk.status(server.folder().replay(older))->size;
  ASSERT_TRUE(scene.host().open_room("newer", {}, scene.now()));
  scene.run_for(10ms);
  ASSERT_TRUE(server.journal().flush(MatchStore::Scope::urgent));
  EXPECT_EQ(server.disk.list(server.folder().replays()).size(), 2U);
  EXPECT_EQ(server.disk.status(server.folder().replay(older))->size, before);
  EXPECT_GT(server.journal().metrics().backlog_bytes, 0U);

  ASSERT_TRUE(server.journal().flush(MatchStore::Scope::all));
  EXPECT_EQ(server.verified_replay(older)->last_tick(), scene.tick());
  EXPECT_EQ(server.journal().metrics().backlog_bytes, 0U);
}

}  // namespace
}  // namespace backstep::testing
