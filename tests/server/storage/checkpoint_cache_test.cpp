#include "server/storage/journal/checkpoint_cache.hpp"

#include <gtest/gtest.h>

#include "examples/synthetic/synthetic.hpp"
#include "tools/harness/scripted_match.hpp"

namespace backstep::testing {
namespace {

struct CachedMatch : ::testing::Test {
  static constexpr MatchId id{9};
  static constexpr std::int64_t span = 15;

  CachedMatch() {
    const Bytes first = played.match().snapshot();
    cache.put({.room = {.setup = {.id = id}},
               .snapshot = {first.begin(), first.end()},
               .from_start = true},
              span);
  }

  /// With a snapshot on every tenth.
  void play(int ticks, bool is_recorded = true) {
    for (int i = 0; i < ticks; ++i) {
      const Bytes record = played.step();
      const Match& match = played.match();
      if (!is_recorded) continue;
      cache.add({id, RingEntry::Kind::tick, match.tick(), played.digest(), record, match.hash()});
      if (match.tick().number % 10 != 0) continue;
      cache.add({id, RingEntry::Kind::snapshot, match.tick(), played.digest(), match.snapshot(),
                 match.hash()});
    }
  }

  [[nodiscard]] Checkpoint checkpoint() const { return cache.find(id)->checkpoint; }

  ScriptedMatch played{synthetic::game(), "", 2};
  CheckpointCache cache;
};

TEST_F(CachedMatch, LeadsToTheLastTickFromNoFurtherBackThanItMust) {
  for (std::int64_t tick = 1; tick < 60; ++tick) {
    play(1);
    const Checkpoint latest = checkpoint();
    Match match = *Match::create(*LoadedGame::open(synthetic::game()), {}, "");
    ASSERT_TRUE(match.restore(latest.snapshot));
    for (const auto& [record, digest] : latest.ticks) ASSERT_TRUE(match.advance(record));
    EXPECT_EQ(match.hash(), played.match().hash());
    EXPECT_EQ(cache.find(id)->hashes->digest, played.digest());
    EXPECT_GE(std::ssize(latest.ticks), std::min(span, tick));
    EXPECT_LT(std::ssize(latest.ticks), span + 10);
    EXPECT_EQ(latest.from_start, std::ssize(latest.ticks) == tick);
  }
}

TEST_F(CachedMatch, StandsStillInAGapAndGoesOnFromTheNextSnapshot) {
  play(12);
  play(3, false);
  play(4);
  EXPECT_EQ(checkpoint().last_tick(), Tick{12});
  play(3);
  EXPECT_EQ(checkpoint().last_tick(), Tick{22});
  EXPECT_EQ(checkpoint().ticks.size(), 2);
}

}  // namespace
}  // namespace backstep::testing
