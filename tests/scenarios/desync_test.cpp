#include <algorithm>

#include <gtest/gtest.h>

#include "base/compression/compression.hpp"
#include "sim/state/diff.hpp"
#include "tests/support/scene/scene.hpp"
#include "tools/harness/heap/heap.hpp"

namespace backstep::testing {
namespace {

constexpr std::array all_links{links::good, links::typical, links::bad, links::awful};

/// The fields that a desync's evidence blames.
std::vector<FieldDiff> blamed(const LoadedGame& game, const Desync& desync) {
  const Buffer theirs = decompress(desync.client_upload, BACKSTEP_MAX_STATE_SIZE).value();
  return diff_states(game.schema(Part::state), view_snapshot(desync.server_snapshot).value().state,
                     theirs, 8)
      .fields;
}

/// A build of `synthetic` whose step takes a different turn on ticks from `First` to `Last`.
template <std::int64_t First, std::int64_t Last = First>
GameHandle faulty_build() {
  static const BackstepGame sound = synthetic_game()->table();
  BackstepGame table = sound;
  table.build = "faulty";
  table.step = [](void* instance, BackstepFrame* frame) {
    BackstepFrame skewed = *frame;
    if (frame->tick >= First && frame->tick <= Last) ++skewed.tick;
    sound.step(instance, &skewed);
  };
  return *LoadedGame::open(table);
}

class ManySeeds : public ::testing::TestWithParam<int> {};

TEST_P(ManySeeds, EveryConfirmedHashIsTheServersAndAPlainOfflineRuns) {
  for (int seed = GetParam() * 50; seed < (GetParam() + 1) * 50; ++seed) {
    const GameHandle game = seed % 8 < 4 ? synthetic_game() : probe_game();
    Scene scene({.game = game}, std::uint64_t(seed));
    for (int i = 0; i < 2 + seed % 15; ++i) scene.add(all_links[seed % 4]);
    scene.run_for(7s);
    const MatchRecord& match = scene.record().matches.at(0);
    ASSERT_EQ(run_offline(*game, match), match.hashes) << seed;
    ASSERT_TRUE(scene.record().events_of<Desync>().empty()) << seed;
    ASSERT_GT(scene.host().counters().digests_compared, 50U) << seed;
    for (const auto& client : scene.clients()) {
      ASSERT_TRUE(scene.agrees(*client)) << seed;
      ASSERT_GT(client->audit().agreed, 100U) << seed;
      ASSERT_EQ(client->audit().knowingly_wrong + client->core().stats().desyncs, 0U) << seed;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Agreement, ManySeeds, ::testing::Range(0, 4));

TEST(Desyncs, ThereIsNoFalseAlarmAt300MsWithoutInputDelay) {
  Scene scene;
  for (int i = 0; i < 2; ++i)
    scene.add({.delay = 150ms, .jitter = 20ms}, {.options = {.play = {.input_delay = 0}}});
  scene.run_for(60s);
  EXPECT_GT(scene.clients()[0]->core().stats().rollback_mean, 15);
  EXPECT_TRUE(scene.record().events_of<Desync>().empty());
  for (const auto& client : scene.clients()) EXPECT_EQ(client->core().stats().desyncs, 0U);
}

TEST(Desyncs, AFlippedBitIsNamedByTickAndFieldAndRepairedAtOnceOnAnyLink) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    const GameHandle game = seed % 3 == 0 ? synthetic_game() : probe_game();
    Scene scene({.game = game, .rooms = {.min_players = 3}}, seed);
    SimulatedClient& victim = scene.add(all_links[seed % 4]);
    scene.add();
    scene.add();
    const Tick tick{Random(seed).between(1, 200)};
    victim.corrupt(tick, seed);
    ASSERT_TRUE(scene.run_until([&] { return !scene.record().events_of<Desync>().empty(); }, 20s));
    scene.run_for(1s);

    const std::vector<Desync> desyncs = scene.record().events_of<Desync>();
    ASSERT_EQ(desyncs.size(), 1U);
    EXPECT_EQ(desyncs[0].tick, tick);
    EXPECT_EQ(desyncs[0].seat, Scene::seat_of(victim));
    EXPECT_EQ(desyncs[0].cause, DesyncCause::transient);
    EXPECT_EQ(desyncs[0].votes.with_server, 2U);
    EXPECT_EQ(view_snapshot(desyncs[0].agreed_snapshot).value().tick, tick - 1);
    const std::vector<FieldDiff> fields = blamed(*game, desyncs[0]);
    ASSERT_EQ(fields.size(), 1U);
    EXPECT_EQ(fields[0].path, victim.corruption()->field);
    EXPECT_EQ(victim.core().stats().repaired_by_rollback, 1U);
    EXPECT_EQ(victim.audit().knowingly_wrong, 0U);
    EXPECT_TRUE(scene.agrees(victim));
  }
}

TEST(Desyncs, AStepThatReallyDiffersIsRepairedBySnapshotInHalfASecond) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Scene scene({.game = synthetic_game(), .default_options = "state=65536"}, seed);
    SimulatedClient& odd = scene.add(links::typical, {.game = faulty_build<100>()});
    const SimulatedClient& sound = scene.add();
    ASSERT_TRUE(scene.run_until([&] { return odd.core().stats().desyncs > 0; }, 10s));
    EXPECT_TRUE(
        scene.run_until([&] { return odd.core().stats().repaired_by_snapshot == 1; }, 500ms));
    scene.run_for(2s);

    const Desync desync = scene.record().events_of<Desync>().at(0);
    EXPECT_EQ(desync.tick, Tick{100});
    EXPECT_EQ(desync.cause, DesyncCause::reproducible);
    EXPECT_EQ(desync.client_build, "faulty");
    EXPECT_EQ(blamed(*synthetic_game(), desync).at(0).path, "cells[100]");
    EXPECT_TRUE(scene.agrees(odd));
    EXPECT_EQ(odd.core().stats().desyncs, 1U);
    EXPECT_EQ(odd.core().stats().stalled_frames + sound.core().stats().stalled_frames, 0U);
  }
}

TEST(Desyncs, OneThatMatchesTheServerInSixteenBitsIsStillCaughtOnItsTick) {
  static const BackstepGame sound = synthetic_game()->table();

  static std::optional<std::uint64_t> digest_before;
  BackstepGame table = sound;
  table.step = [](void* instance, BackstepFrame* frame) {
    sound.step(instance, frame);
    if (frame->tick != 50 || !digest_before) return;
    const std::uint64_t before = *std::exchange(digest_before, std::nullopt);
    std::array<std::uint8_t, 16> state{};
    sound.save(instance, state.data());
    const auto low_bits = [&] { return std::uint16_t(chain_digest(before, state_hash(state))); };
    const std::uint16_t right = low_bits();
    std::uint64_t mix = 0;
    do {
      std::memcpy(state.data(), &++mix, sizeof mix);
    } while (low_bits() != right);
    sound.load(instance, to_c(state));
  };
  Scene scene({.game = synthetic_game(), .default_options = "state=16"});
  const auto note = [](const ConfirmedTick& confirmed) {
    if (confirmed.tick == Tick{49}) digest_before = confirmed.digest;
  };
  const SimulatedClient& odd =
      scene.add(links::good, {.options = {.play = {.max_prediction = {}, .on_confirmed = note}},
                              .game = *LoadedGame::open(table)});
  scene.run_for(3s);
  EXPECT_EQ(scene.record().events_of<Desync>().at(0).tick, Tick{50});
  EXPECT_TRUE(scene.agrees(odd));
}

TEST(Desyncs, TheServerSaysWhenItIsTheOddOneOut) {
  Scene scene({.game = faulty_build<100>(), .rooms = {.min_players = 3}});
  for (int i = 0; i < 3; ++i) scene.add(links::typical, {.game = synthetic_game()});
  scene.run_for(5s);
  const std::vector<Desync> desyncs = scene.record().events_of<Desync>();
  ASSERT_EQ(desyncs.size(), 3U);
  for (const Desync& desync : desyncs) {
    EXPECT_EQ(desync.votes.with_client, 2U);
    EXPECT_TRUE(desync.votes.server_is_odd_one_out());
  }
}

TEST(Desyncs, AWitnessIsStillCountedAfterItHasReportedAgain) {
  Scene scene({.game = faulty_build<100, 1000>(), .rooms = {.min_players = 2}});
  scene.add(links::good, {.game = synthetic_game()});
  const SimulatedClient& distant = scene.add({.delay = 150ms}, {.game = synthetic_game()});
  scene.run_for(6s);
  const std::vector<Desync> desyncs = scene.record().events_of<Desync>();
  const auto first = std::ranges::find(desyncs, Scene::seat_of(distant), &Desync::seat);
  ASSERT_NE(first, desyncs.end());
  EXPECT_EQ(first->tick, Tick{100});
  EXPECT_TRUE(first->votes.server_is_odd_one_out());
}

TEST(Desyncs, OneOnTheLastTickIsStillRepaired) {
  Scene scene({.game = synthetic_game(), .default_options = "ticks=100"});
  const SimulatedClient& odd = scene.add(links::typical, {.game = faulty_build<99>()});
  ASSERT_TRUE(scene.run_until([&] { return odd.core().status() == ClientStatus::finished; }, 5s));
  EXPECT_EQ(odd.confirmed_hash(), scene.record().matches[0].hashes.back());
}

TEST(Desyncs, PastTheHistorysBudgetTheTickIsStillNamed) {
  Scene scene({.game = synthetic_game(), .rooms = {.history_bytes = 0}});
  scene.add(links::bad).corrupt(Tick{50}, 1);
  scene.run_for(5s);
  const Desync desync = scene.record().events_of<Desync>().at(0);
  EXPECT_EQ(desync.tick, Tick{50});
  EXPECT_TRUE(desync.server_snapshot.empty());
  EXPECT_FALSE(desync.client_upload.empty());
}

TEST(Desyncs, OneOnEveryTickForTenMinutesCostsLittleAndNobodyElseNotices) {
  Scene scene({.game = synthetic_game(), .default_options = "state=16384"});
  scene.record().keep_records = false;
  const SimulatedClient& odd = scene.add(links::typical, {.game = faulty_build<1, INT32_MAX>()});
  const SimulatedClient& sound = scene.add();
  scene.run_for(1min);
  const std::int64_t heap = heap_bytes();
  scene.run_for(9min);

  EXPECT_LE(scene.record().events_of<Desync>().size(), 14U);
  EXPECT_LE(scene.record().events_of<room_event::DesyncsRepeated>().size(), 60U);
  EXPECT_GE(odd.core().stats().repaired_by_snapshot, 30U);
  EXPECT_LE(scene.host().counters().snapshots_sent, 50U);
  EXPECT_LE(odd.wire_bytes(), sound.wire_bytes() * 5 / 4);
  EXPECT_LE(heap_bytes() - heap, 2 << 20);  // The simulator's record of hashes and reports.
  EXPECT_TRUE(scene.is_playing(odd));
  EXPECT_EQ(sound.core().stats().stalled_frames + sound.core().stats().desyncs, 0U);
  EXPECT_LE(sound.core().stats().rollback_p99, 4);
}

}  // namespace
}  // namespace backstep::testing
