#include "server/storage/key_value_log.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "tests/support/disk/simulated_disk.hpp"
#include "tests/support/seeds.hpp"

namespace backstep::testing {
namespace {

using Fate = SimulatedDisk::Fate;
using Contents = std::map<KeyValueLog::Key, Buffer>;

constexpr auto space = KeyValueLog::Space::unfinished_matches;

Contents contents_of(const KeyValueLog& log) {
  return {log.entries(space).begin(), log.entries(space).end()};
}

void change_something(KeyValueLog& log, Random& random) {
  const KeyValueLog::Key key{space, random.below(6U)};
  if (random.below(4) == 0) return log.erase(key);
  log.put(key,
          Buffer(random.below(random.below(8) == 0 ? 20'000U : 200U), std::uint8_t(random.next())));
}

TEST(KeyValueLog, OpensAtTheLastCommitThatSucceededOrAtALaterOne) {
  for (const std::uint64_t seed : seeds(300)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    SimulatedDisk disk(seed);
    ASSERT_TRUE(disk.make_folder("/data"));
    disk.fate = [&](const Path& /*path*/) {
      const int lot = random.below(12);
      return lot == 0 ? Fate::die : lot == 1 ? Fate::fail : Fate::succeed;
    };

    std::vector<Contents> allowed{{}};
    for (int run = 0; run < 40; ++run) {
      if (random.below(2) == 0) disk.cut_power();
      try {
        Expected<KeyValueLog> log = KeyValueLog::open(disk, "/data/log");
        if (!log) continue;
        ASSERT_NE(std::ranges::count(allowed, contents_of(*log)), 0) << "run " << run;
        for (int commits = random.below(12); commits > 0; --commits) {
          for (int i = random.between(1, 3); i > 0; --i) change_something(*log, random);
          allowed.push_back(contents_of(*log));
          if (log->commit()) allowed = {contents_of(*log)};
        }
      } catch (const SimulatedDisk::Death&) {
        continue;
      }
    }
  }
}

TEST(KeyValueLog, AFirstWriteThatWasCutShortAnywhereLeavesItEmpty) {
  SimulatedDisk disk(1);
  ASSERT_TRUE(disk.make_folder("/data"));
  KeyValueLog log = *KeyValueLog::open(disk, "/data/log");
  log.put({space, 1}, Buffer(100, 1));
  ASSERT_TRUE(log.commit());
  for (std::uint64_t kept = 100; kept-- > 0;) {
    ASSERT_TRUE(disk.write("/data/log-0", kept, Buffer(1000)));
    const Expected<KeyValueLog> reopened = KeyValueLog::open(disk, "/data/log");
    ASSERT_TRUE(reopened) << kept << ": " << reopened.error().message;
    EXPECT_EQ(contents_of(*reopened), Contents{});
  }
}

TEST(KeyValueLog, WhatWasReservedCanBeChangedForEverOnAFullDisk) {
  SimulatedDisk disk(1);
  ASSERT_TRUE(disk.make_folder("/data"));
  KeyValueLog log = *KeyValueLog::open(disk, "/data/log");
  ASSERT_TRUE(log.reserve(6 * 20'000));
  disk.free = 0;
  EXPECT_EQ(log.reserve(1 << 20).error().cause, DiskError::Cause::full);
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    change_something(log, random);
    ASSERT_TRUE(log.commit());
  }
  disk.cut_power();
  EXPECT_EQ(contents_of(*KeyValueLog::open(disk, "/data/log")), contents_of(log));
}

}  // namespace
}  // namespace backstep::testing
