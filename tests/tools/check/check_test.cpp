// backstep::check() as a game's own tests call it, and the faults that take the simulator.

#include <fstream>

#include <gtest/gtest.h>

#include <backstep/testing.hpp>

#include "examples/catalog.hpp"
#include "replay/diagnosis.hpp"
#include "replay/replay_encoder.hpp"
#include "tests/support/scene/scene.hpp"
#include "tests/tools/check/gallery.hpp"
#include "tools/check/traces.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

class Example : public ::testing::TestWithParam<const char*> {};

TEST_P(Example, PassesWithItsBotAndWithRandomInputs) {
  for (const bool random_inputs : {false, true}) {
    const auto report =
        check(*find_example(GetParam()), {.ticks = 40, .random_inputs = random_inputs});
    ASSERT_TRUE(report) << report.error().message;
    EXPECT_FALSE(report->finding) << to_string(*report->finding);
    EXPECT_GE(report->coverage.ticks, 30);
  }
}

INSTANTIATE_TEST_SUITE_P(Check, Example,
                         ::testing::Values("arena", "ballistics", "duel", "ported", "rts",
                                           "synthetic"));

/// Throws at whatever a server would never do. It holds the clock for a command on every tenth
/// tick, and kicks seat 1 on tick 50.
struct Strict {
  static constexpr GameInfo info{.name = "strict", .min_players = 2, .max_players = 8};
  struct Input {
    std::uint8_t small;
    BACKSTEP_FIELDS(small);
  };
  struct Command {
    std::uint8_t any;
    BACKSTEP_FIELDS(any);
  };
  struct State {
    std::int64_t last_tick;
    std::uint32_t kicked, late;
    BACKSTEP_FIELDS(last_tick, kicked, late);
  };

  static Expected<> start(State& state, const Setup& setup) {
    const auto last_tick = setup.options().integer("ticks", INT32_MAX, 1, INT32_MAX);
    if (!last_tick) return last_tick.error();
    state.last_tick = *last_tick;
    return {};
  }

  static void check(Input& input) { input.small %= 4; }

  static void step(State& state, Frame<Strict>& frame) {
    if (frame.tick().number > state.last_tick) throw std::runtime_error("the match is over");
    for (const Seat seat : frame.seats()) {
      if (frame.input(seat).small >= 4) throw std::runtime_error("an input is unchecked");
      state.late += frame.missing(seat) ? 1 : 0;
    }
    for (const Leave leave : frame.leaves()) state.kicked += leave.reason == LeaveReason::kicked;
    if (frame.tick() == Tick{50}) frame.kick(Seat{1});
    if (frame.tick().number % 10 == 0) frame.hold();
    if (frame.tick().number == state.last_tick) frame.finish();
  }

  static Input bot(const State& /*state*/, Bot<Strict>& bot) {
    if (bot.seed() % 100 == 0) bot.send({1});
    return {static_cast<std::uint8_t>(bot.seed() >> 8)};
  }
};

struct Check : ::testing::Test {
  [[nodiscard]] ReplayPlayer open(const std::string& name) const {
    return *ReplayPlayer::create(*LoadedGame::open(game_table<Strict>()),
                                 *ReplayFile::open(folder / name));
  }

  static void expect_error(const Expected<CheckReport>& report, const char* cause) {
    ASSERT_FALSE(report) << cause;
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, cause, report.error().message);
  }

  ScratchFolder folder;
};

TEST_F(Check, PlaysJoinsLeavesCommandsKicksHoldsAndLateInputsAsAServerWould) {
  const auto report = check<Strict>(
      {.match_options = "ticks=995", .ticks = 1000, .players = 6, .trace = folder / "a"});
  ASSERT_TRUE(report) << report.error().message;
  EXPECT_FALSE(report->finding) << to_string(*report->finding);
  EXPECT_EQ(report->coverage.ticks, 995);
  EXPECT_GT(report->coverage.joins, 7);
  EXPECT_GT(report->coverage.leaves, 1);
  EXPECT_GT(report->coverage.commands, 99);

  ReplayPlayer player = open("a");
  bool held = false;
  ASSERT_TRUE(verify(player, [&](const Match& match) {
    EXPECT_FALSE(held && match.timeline().messages().empty()) << match.tick().number;
    held = match.timeline().flags().held;
  }));
  EXPECT_EQ(player.file().end().value().reason, EndReason::finished);
  EXPECT_EQ(player.match().timeline().inputs().seat_count(), 6U);
  const auto state = deserialize<Strict::State>(player.match().state()).value();
  EXPECT_EQ(state.kicked, 1U);
  EXPECT_GT(state.late, 20U);
}

TEST_F(Check, StopsAtAHoldThatNobodyWillEnd) {
  const auto report = check<Strict>({.players = 2, .random_inputs = true});
  ASSERT_TRUE(report) << report.error().message;
  EXPECT_EQ(report->coverage.ticks, 10);
}

TEST_F(Check, AFindingReadsAsTextAndAThrowIsOne) {
  const auto forgetful = check(*gallery::find("forgotten_member"), {.ticks = 100});
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "ships[1].x: 1.0000004, then 1 (3 ulp)",
                      to_string(forgetful->finding.value()));
  const auto fragile = check(*gallery::find("needs_a_warm_cache"), {.ticks = 100});
  EXPECT_EQ(fragile->finding.value().tick, forgetful->finding->tick);
  EXPECT_EQ(fragile->finding->failure, "the game's step threw: the cache is cold");
}

TEST_F(Check, SaysWhyItCannotPlayAndKeepsTheReplay) {
  expect_error(check<Strict>({.match_options = "ticks=0"}), "ticks");
  expect_error(check<Strict>({.ticks = 0}), "at least one tick");
  expect_error(check<Strict>({.players = 9}), "from 2 to 8 players");
  expect_error(check<Strict>({.replay = folder / "absent"}), "absent");
  expect_error(check<Strict>({.trace = folder / "absent/a"}), "No such file");
  ASSERT_TRUE(write_trace(game_table<Strict>(), {.ticks = 5, .trace = folder / "a"}));
  expect_error(check<Strict>({.replay = folder / "a", .trace = folder / "./a"}), "overwrite");
  expect_error(check(*gallery::find("sound"), {.replay = folder / "a"}), "'strict'");
  EXPECT_EQ(open("a").file().last_tick(), Tick{5});
}

TEST_F(Check, PlaysARecordedMatchUpToItsGapEvenInABuildThatComputesSomethingElse) {
  Scene scene({.game = synthetic_game()});
  scene.add();
  scene.run_for(2s);
  const MatchRecord& match = scene.record().matches.at(0);
  const ReplayHeader header{synthetic_game()->identity(), match.setup};
  Match again = *create_match_for(synthetic_game(), header);
  ASSERT_TRUE(again.restore(match.first_snapshot));
  ReplayEncoder encoder = ReplayEncoder::start(header, match.first_snapshot);
  for (const Buffer& record : match.records) {
    ASSERT_TRUE(again.advance(record));
    if (again.tick() <= Tick{50}) encoder.tick(again.tick(), record, again.timeline().digest());
  }
  encoder.snapshot(again.snapshot());
  std::ranges::copy(
      encoder.take(),
      std::ostreambuf_iterator<char>(std::ofstream(folder / "replay", std::ios::binary).rdbuf()));

  BackstepGame other = synthetic_game()->table();
  const auto report = check(other, {.replay = folder / "replay", .trace = folder / "a"});
  EXPECT_EQ(report->coverage.ticks, 50);
  other.step = [](void* instance, BackstepFrame* frame) {
    frame->tick += frame->tick == 30 ? 1 : 0;
    synthetic_game()->table().step(instance, frame);
  };
  ASSERT_TRUE(write_trace(other, {.replay = folder / "replay", .trace = folder / "b"}));

  const auto compare = [&](const char* a, const char* b) {
    ReplayFile first = *ReplayFile::open(folder / a);
    ReplayFile second = *ReplayFile::open(folder / b);
    return *compare_traces(first, second, 1);
  };
  EXPECT_EQ(compare("replay", "a").verdict, TraceComparison::Verdict::agree);
  EXPECT_EQ(compare("replay", "b").tick, Tick{30});
  EXPECT_EQ(compare("replay", "b").diff.total, 0U);
  EXPECT_EQ(compare("a", "b").tick, Tick{30});
  EXPECT_EQ(compare("a", "b").diff.fields.at(0).path, "cells[30]");
}

TEST(Rendering, ThatChangesTheStateIsBlamedByTickAndField) {
  const GameHandle game = *LoadedGame::open(*gallery::find("sound"));
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Scene scene({.game = game}, seed);
    SimulatedClient& client = scene.add(links::good, {.frame_rate = seed % 2 == 0 ? 60.0 : 240.0});
    client.set_inputs(nullptr);
    scene.run_for(2s);
    std::optional<Tick> first_touched;
    client.after_frame = [&](ClientCore& core) {
      const Predictor& predictor = core.follower()->predictor();
      const auto* const shown =
          static_cast<const gallery::World*>(predictor.flat_state(predictor.head()));
      const_cast<gallery::World*>(shown)->units[0].x += Fixed32(1) / 4;  // "Smoothing".
      first_touched = first_touched.value_or(predictor.head());
    };
    ASSERT_TRUE(scene.run_until([&] { return !scene.record().events_of<Desync>().empty(); }, 5s));

    const Desync desync = scene.record().events_of<Desync>().front();
    // A tick is copied as its step leaves it, so the first to differ is the one stepped next.
    EXPECT_EQ(desync.tick, first_touched.value() + 1);
    EXPECT_EQ(desync.cause, DesyncCause::transient);
    const std::vector<FieldDiff> blamed{{"units[0].x", "0", "0.25", 16384, "lsb"}};
    EXPECT_EQ(diagnose(game->identity(), game->schema(Part::state), desync).diff.fields, blamed);
  }
}

TEST(Agreement, LiveRolledBackAndLateJoinedStatesHashAlike) {
  Scene scene({.game = *LoadedGame::open(*find_example("arena"))});
  const SimulatedClient& live = scene.add(links::good, {.options = {.spectate = true}});
  const SimulatedClient& rolled_back = scene.add(links::bad);
  scene.add();
  scene.run_for(4s);
  const SimulatedClient& late = scene.add(links::typical);
  scene.run_for(4s);

  EXPECT_EQ(live.core().stats().rollback_mean, 0);
  EXPECT_GT(rolled_back.core().stats().rollback_mean, 1);
  EXPECT_LT(late.audit().agreed, rolled_back.audit().agreed - 100);
  for (const SimulatedClient* client : {&live, &rolled_back, &late}) {
    EXPECT_GT(client->audit().agreed, 150U);
    EXPECT_EQ(client->core().stats().desyncs, 0U);
    EXPECT_TRUE(scene.agrees(*client));
  }
}

}  // namespace
}  // namespace backstep::testing
