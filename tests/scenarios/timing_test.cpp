#include <algorithm>
#include <numeric>

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"
#include "tools/simulator/play_measures.hpp"

namespace backstep::testing {
namespace {

using Measures = std::vector<PlayerMeasures>;

/// The first `count` players' measures of `synthetic` matches over three seeds.
Measures measure(std::size_t count, const Impairment& link,
                 const std::function<void(Scenario&)>& edit = {}) {
  Measures all;
  for (std::uint64_t seed = 1; seed <= (count > 16 ? 1 : 3); ++seed) {
    Scenario scenario{.game = synthetic_game(), .duration = count > 16 ? 5s : 30s, .seed = seed};
    scenario.players.assign(count, {.options = {.impairment = link}});
    if (edit) edit(scenario);
    const Measures measured = *measure_play(scenario);
    EXPECT_TRUE(std::ranges::all_of(measured, &PlayerMeasures::agrees));
    all.insert(all.end(), measured.begin(), measured.begin() + std::ptrdiff_t(count));
  }
  return all;
}

double mean(const Measures& all, const std::function<double(const PlayerMeasures&)>& get) {
  return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus{}, get) / double(all.size());
}

double depth(const Measures& all) {
  return mean(all, [](const PlayerMeasures& player) { return player.stats.rollback_mean; });
}

auto beside(const Impairment& link) {
  return
      [link](Scenario& scenario) { scenario.players.push_back({.options = {.impairment = link}}); };
}

TEST(Feel, AnAwfulLinkCostsTheOthersNoFrameAndLittleDepth) {
  for (const PlayerMeasures& healthy : measure(3, links::good, beside(links::awful))) {
    EXPECT_GT(healthy.stats.frames, 1700U);
    EXPECT_EQ(healthy.stats.stalled_frames, 0U);
    EXPECT_LE(healthy.stats.rollback_p99, 4);
  }
}

TEST(Feel, ASlowButPunctualSeatAddsUnderHalfATickOfDepth) {
  const Impairment slow = Impairment::of_round_trip(400ms, 40ms, 0);
  EXPECT_LE(depth(measure(3, links::good, beside(slow))) - depth(measure(3, links::good)), 0.5);
}

TEST(Feel, APlayerWhoIsCutOffFreezesNobodyElse) {
  const auto cut_off = [](Scenario& scenario) {
    beside(links::good)(scenario);
    scenario.outages = {{3, 10s, 2s}};
  };
  for (const PlayerMeasures& healthy : measure(3, links::good, cut_off))
    EXPECT_EQ(healthy.longest_freeze, 0s);
}

TEST(Feel, RollbacksAreShallowAndInputsOnTime) {
  EXPECT_LE(depth(measure(2, Impairment::of_round_trip(50ms, 5ms, 0.01))), 2.0);
  const Measures typical = measure(8, links::typical);
  EXPECT_LE(depth(typical), 5.5);
  EXPECT_LE(mean(typical, &PlayerMeasures::late_share), 0.001);
  const Measures bad = measure(8, links::bad);
  EXPECT_LE(depth(bad), 12.5);
  EXPECT_LE(mean(bad, &PlayerMeasures::late_share), 0.005);
}

TEST(Feel, BandwidthGrowsSlowlyWithPlayers) {
  for (const auto& [players, limit] :
       {std::pair{2, 8'000}, {4, 8'500}, {8, 10'000}, {16, 12'000}, {64, 20'000}, {128, 32'000}}) {
    EXPECT_LE(mean(measure(players, links::typical), &PlayerMeasures::wire_bytes_per_second), limit)
        << players;
  }
  const auto analog = [](Scenario& scenario) {
    for (ClientSpec& player : scenario.players) player.inputs = InputStyle::analog;
  };
  EXPECT_LE(mean(measure(8, links::typical, analog), &PlayerMeasures::wire_bytes_per_second),
            16'000);
}

TEST(Clock, WithoutLatencyNoInputIsLateAtAnyTickOrFrameRate) {
  for (const std::uint32_t rate : {10, 15, 30, 60, 128, 240}) {
    Scene scene({.game = probe_game([rate](BackstepGame& game) { game.tick_rate = rate; }),
                 .rooms = {.min_players = 4}});
    for (const double frame_rate : {30.0, 60.0, 144.0, 240.0})
      scene.add({}, {.frame_rate = frame_rate});
    ASSERT_TRUE(scene.await_play());
    const Tick first = scene.tick();
    scene.run_for(10s);
    EXPECT_NEAR(double(scene.tick() - first), 10.0 * rate, 3) << rate;
    EXPECT_EQ(scene.host().counters().late_inputs, 0U) << rate;
    for (const auto& client : scene.clients()) {
      EXPECT_TRUE(scene.agrees(*client));
      EXPECT_EQ(client->core().stats().stalled_frames, 0U) << rate;
    }
  }
}

TEST(Clock, FollowsDriftAnAsymmetricLinkAndAChangeOfRoute) {
  Scene scene;
  scene.add(links::good, {.clock_drift = 0.005});
  scene.add(links::good, {.clock_drift = -0.005});
  scene.add({.delay = 150ms}, {.downlink = Impairment{.delay = 5ms}});
  SimulatedClient& moving = scene.add({.delay = 10ms});
  ASSERT_TRUE(scene.await_play());
  scene.run_for(30s);
  EXPECT_LE(scene.host().counters().late_inputs, 2U);

  moving.set_link({.delay = 160ms}, {.delay = 160ms});
  scene.run_for(3s);
  const std::uint32_t missed = scene.tally(moving).missing;
  scene.run_for(10s);
  EXPECT_EQ(scene.tally(moving).missing, missed);

  moving.set_link({.delay = 10ms}, {.delay = 10ms});
  scene.run_for(15s);
  EXPECT_LE(moving.core().stats().prediction, 4);
}

constexpr std::int64_t day = 86'400;

// The server reads the date only in a handshake, so each step comes before or within one.
TEST(Clock, AStepOfTheWallClockChangesNothing) {
  const auto play = [](std::int64_t step) {
    Scene scene;
    SeededEntropy entropy(1);
    const Grant for_a_minute{.player = PlayerId{7},
                             .servers = {Simulator::server_address},
                             .expires = scene.unix_seconds + 60};
    scene.add();
    SimulatedClient& returning =
        scene.add(links::typical,
                  {.options = {.token = *mint_token(for_a_minute, development_key, entropy)}});
    // It is added now, so that its seed does not depend on how many keys the server has drawn.
    SimulatedClient& late =
        scene.add(links::good, {.options = {.play = {.connect_timeout = 1min}}});
    late.freeze(20s);
    scene.run_for(2s);

    returning.cut_link(12s);
    scene.unix_seconds += step;
    scene.run_for(17s);
    scene.unix_seconds += step;
    scene.run_for(4s);
    EXPECT_EQ(returning.core().stats().reconnects, 1U) << step;
    EXPECT_TRUE(scene.is_playing(returning) && scene.is_playing(late)) << step;
    return scene.record().matches.at(0).hashes;
  };
  const auto undisturbed = play(0);
  for (const std::int64_t step : {day, -day}) EXPECT_TRUE(play(step) == undisturbed) << step;
}

TEST(Clock, AStepOfTheWallClockWithinAHandshakeCostsOnlyThatClientOneRetry) {
  for (const std::int64_t step : {day, -day}) {
    SCOPED_TRACE(step);
    Scene scene;
    // Steps the clock once the client has a challenge, and before the server has the response.
    const auto expect_to_connect_across_a_step = [&](SimulatedClient& client) {
      const auto stale = [&] { return scene.host().counters().drops[DropReason::stale_challenge]; };
      const std::uint64_t stale_before = stale();
      bool stepped = false;
      client.on_sent = [&](Bytes datagram) {
        if (DatagramKind{datagram[0]} != DatagramKind::response) return;
        if (!std::exchange(stepped, true)) scene.unix_seconds += step;
      };
      EXPECT_TRUE(scene.run_until([&] { return stepped; }, 15s));
      client.on_sent = nullptr;
      scene.run_for(2s);
      EXPECT_GT(stale(), stale_before);
      ASSERT_TRUE(scene.is_playing(client));
      EXPECT_TRUE(scene.agrees(client));
      EXPECT_EQ(scene.tally(client).joins, 1U);
    };

    SimulatedClient& first = scene.add();
    ASSERT_NO_FATAL_FAILURE(expect_to_connect_across_a_step(first));
    const Tick first_tick = scene.tick();
    const Instant began = scene.now();

    SimulatedClient& late = scene.add();
    ASSERT_NO_FATAL_FAILURE(expect_to_connect_across_a_step(late));
    late.cut_link(12s);
    ASSERT_NO_FATAL_FAILURE(expect_to_connect_across_a_step(late));
    EXPECT_EQ(late.core().stats().reconnects, 1U);

    EXPECT_EQ(first.core().stats().stalled_frames + first.core().stats().reconnects, 0U);
    EXPECT_NEAR(double(scene.tick() - first_tick),
                double(first.core().game().ticks_in(scene.now() - began)), 3);
  }
}

TEST(Clock, OneSlowMachineKeepsUpAndDoesNotChangeTheTickRate) {
  Scene scene;
  const SimulatedClient& quick = scene.add();
  SimulatedClient& slow = scene.add(links::bad, {.step_time = 6ms});
  ASSERT_TRUE(scene.await_play());
  scene.run_for(3s);
  std::int64_t most_steps = 0;
  slow.after_frame = [&](ClientCore& core) {
    most_steps = std::max(most_steps, core.steps_in_last_update());
  };
  const Tick first = scene.tick();
  scene.run_for(20s);
  EXPECT_NEAR(double(scene.tick() - first), 1200, 3);
  EXPECT_EQ(quick.core().stats().stalled_frames, 0U);
  EXPECT_LE(most_steps, 18);
  EXPECT_LE(scene.tick() - slow.confirmed(), 20);
  EXPECT_TRUE(scene.agrees(slow));
}

TEST(Clock, AServerThatWasStoppedGoesOnWithoutRacing) {
  Scene scene;
  const SimulatedClient& client = scene.add();
  ASSERT_TRUE(scene.await_play());
  const Tick before = scene.tick();
  scene.freeze_server(5s);
  scene.run_for(7s);
  EXPECT_LE(scene.tick() - before, 125);
  EXPECT_TRUE(scene.is_playing(client));
  EXPECT_TRUE(scene.agrees(client));
}

TEST(Clock, TheShownTimeMovesEvenlyBetweenTicks) {
  for (const bool lockstep : {false, true}) {
    Scene scene({.game = probe_game([=](BackstepGame& game) {
                   game.flags = lockstep ? BACKSTEP_GAME_LOCKSTEP : 0;
                 })});
    SimulatedClient& client = scene.add(links::good, {.frame_rate = 144});
    scene.add();
    scene.run_for(3s);
    std::vector<double> shown;
    client.after_frame = [&](ClientCore& core) {
      shown.push_back(double(shown_tick(client).number) + core.blend());
    };
    scene.run_for(5s);
    ASSERT_GT(shown.size(), 700U);
    for (std::size_t i = 1; i < shown.size(); ++i)
      ASSERT_NEAR(shown[i] - shown[i - 1], 60.0 / 144, 0.07) << lockstep;
  }
}

TEST(Counters, AMatchCrossesTheWrapOfEveryOneOnTheWire) {
  Scene first;
  first.add();
  ASSERT_TRUE(first.await_play());
  Buffer saved(first.match().snapshot().begin(), first.match().snapshot().end());
  const std::int64_t start = (std::int64_t{1} << 32) - 1000;
  std::memcpy(saved.data(), &start, sizeof start);

  // Five minutes at 240 Hz wrap the sequence numbers and the ticks; the commands, the offsets.
  Scene scene({.game = probe_game([](BackstepGame& game) { game.tick_rate = 240; })});
  ASSERT_TRUE(scene.host().open_room("default", {.load_save = [&] { return saved; }}, scene.now()));
  const SimulatedClient& client = scene.add(links::typical);
  ASSERT_TRUE(scene.await_play());
  Probe::Command heavy;
  heavy.ballast.resize(3000);
  for (int i = 0; i < 6000; ++i) {
    scene.order(heavy);
    scene.run_for(50ms);
  }
  EXPECT_GT(scene.tick(), Tick{start + 70'000});
  EXPECT_GT(scene.room().match()->log().through(scene.tick()).end, 1 << 24);
  EXPECT_GT(client.core().stats().datagrams_sent, 70'000U);
  EXPECT_EQ(scene.host().counters().snapshots_sent, 1U);
  EXPECT_LE(scene.tick() - client.confirmed(), 120);
  EXPECT_TRUE(scene.agrees(client));
}

TEST(Inputs, EachPressAndMovementCountsOnceAtAnyFrameRate) {
  for (const double frame_rate : {7.5, 30.0, 60.0, 240.0}) {
    Scene scene;
    SimulatedClient& client = scene.add(links::typical, {.frame_rate = frame_rate});
    client.set_inputs(nullptr);
    ASSERT_TRUE(scene.await_play());
    std::uint32_t frames = 0;
    std::uint32_t taps = 0;
    client.before_frame = [&](ClientCore& core) {
      const bool tap = ++frames % 23 == 0;
      taps += tap ? 1 : 0;
      core.submit(0, serialize(Probe::Input{.fire = tap, .look = std::int16_t{3}}));
    };
    scene.run_for(20s);
    client.before_frame = {};
    scene.run_for(1s);
    EXPECT_EQ(scene.tally(client).presses, taps) << frame_rate;
    EXPECT_EQ(scene.tally(client).looked, 3 * frames) << frame_rate;
  }
}

TEST(Inputs, AnUpdateThatCoversEightTicksLosesNoPress) {
  Scene scene;
  SimulatedClient& client = scene.add();
  std::vector<Tick> asked;
  const Script script(client, [&](Tick tick) {
    asked.push_back(tick);
    return Probe::Input{.fire = tick == Tick{200},
                        .look = std::int16_t(tick > Tick{100} && tick <= Tick{300} ? 1 : 0)};
  });
  ASSERT_TRUE(scene.run_until([&] { return !asked.empty() && asked.back() == Tick{198}; }, 10s));
  client.freeze(8 * 16667us);
  scene.run_for(3s);
  EXPECT_EQ(asked.back() - asked.front() + 1, std::ssize(asked));
  EXPECT_GT(scene.tally(client).missing, 0U);
  EXPECT_EQ(scene.tally(client).presses, 1U);
  EXPECT_EQ(scene.tally(client).looked, 200);
}

TEST(Inputs, AMissingOneIsFlaggedAndRepeatsOnlyWhatIsHeld) {
  Scene scene({.rooms = {.min_players = 3}});
  SimulatedClient& idle = scene.add();
  SimulatedClient& lost = scene.add();
  SimulatedClient& watcher = scene.add(links::typical);
  const Script rest(idle, [](Tick) { return Probe::Input{}; });
  const Script mash(lost, [](Tick) { return Probe::Input{.move = 127, .fire = true}; });
  ASSERT_TRUE(scene.await_play());
  lost.crash();
  scene.run_for(200ms);
  const Probe::Tally before = scene.tally(lost);
  watcher.after_frame = [&](ClientCore&) {
    EXPECT_LE(shown_state(watcher).seats[Scene::seat_of(lost).index].presses, before.presses);
  };
  scene.run_for(1s);
  EXPECT_NEAR(scene.tally(lost).missing - before.missing, 60, 2);
  EXPECT_EQ(scene.tally(lost).presses, before.presses);
  EXPECT_EQ(scene.tally(lost).move, Probe::max_move);
  EXPECT_EQ(scene.tally(idle).missing, 0U);
}

TEST(Inputs, AGameMayPredictByItsOwnRule) {
  const auto slow_down = [](BackstepGame& game) {
    game.predict_input = [](std::uint8_t* input) {
      input[0] = static_cast<std::uint8_t>(input[0] / 2);
    };
  };
  Scene scene({.game = probe_game(slow_down)});
  SimulatedClient& lost = scene.add();
  const SimulatedClient& other = scene.add();
  const Script run(lost, [](Tick) { return Probe::Input{.move = 64}; });
  ASSERT_TRUE(scene.await_play());
  EXPECT_EQ(scene.tally(lost).move, 64);
  lost.crash();
  scene.run_for(1s);
  EXPECT_EQ(scene.tally(lost).move, 0);
  EXPECT_TRUE(scene.agrees(other));
}

TEST(InputDelay, ChangingItInMidMatchLeavesOneInputATick) {
  Scene scene;
  SimulatedClient& client = scene.add({.delay = 60ms});
  Tick newest;
  const Script script(client, [&](Tick tick) {
    EXPECT_TRUE(newest == Tick{} || tick == newest + 1);
    newest = tick;
    return Probe::Input{.look = std::int16_t{1}};
  });
  ASSERT_TRUE(scene.await_play());
  for (const std::uint32_t delay : {2, 6, 0}) {
    client.core().set_input_delay(delay);
    scene.run_for(3s);
    EXPECT_EQ(newest - shown_tick(client), delay);
  }
  EXPECT_EQ(scene.tally(client).looked, scene.tick().number);
  EXPECT_EQ(scene.tally(client).missing, 0U);
}

TEST(InputDelay, AdaptsToEachLinkWithinTheGamesBounds) {
  Scene scene({.game = probe_game([](BackstepGame& game) { game.min_input_delay = 1; })});
  const SimulatedClient& near = scene.add({});
  const SimulatedClient& middle = scene.add(links::typical);
  const SimulatedClient& far = scene.add(links::awful);
  scene.run_for(10s);
  EXPECT_NEAR(near.core().stats().input_delay, 1, 0.01);
  EXPECT_NEAR(middle.core().stats().input_delay, 3.5, 0.51);
  EXPECT_NEAR(far.core().stats().input_delay, 6, 0.01);
}

TEST(Prediction, ARightOneCostsNoResimulation) {
  Scene scene({.rooms = {.min_players = 2}});
  SimulatedClient& busy = scene.add({.delay = 100ms});
  SimulatedClient& steady = scene.add({.delay = 20ms});
  const Script hold(steady, [](Tick) { return Probe::Input{.move = 1}; });
  scene.run_for(5s);
  const std::uint64_t rollbacks = busy.core().stats().rollbacks;
  const Tick first = shown_tick(busy);
  std::int64_t steps = 0;
  busy.after_frame = [&](ClientCore& core) { steps += core.steps_in_last_update(); };
  scene.run_for(5s);
  EXPECT_GE(busy.core().stats().prediction, 5);
  EXPECT_EQ(busy.core().stats().rollbacks, rollbacks);
  EXPECT_EQ(steps, shown_tick(busy) - first);
}

TEST(Prediction, ACorrectionAppliesWhileTheWindowIsFull) {
  Scene scene;
  SimulatedClient& client = scene.add(
      {.delay = 200ms}, {.options = {.play = {.input_delay = 0, .max_prediction = 100ms}}});
  SimulatedClient& other = scene.add();
  const Script turn(other, [](Tick tick) {
    return Probe::Input{.move = std::int8_t(tick < Tick{300} ? 1 : -1)};
  });
  ASSERT_TRUE(scene.run_until([&] { return client.confirmed() >= Tick{300}; }, 10s));
  EXPECT_EQ(client.core().stats().prediction, 6);
  EXPECT_EQ(shown_state(client).seats[Scene::seat_of(other).index].move, -1);
  EXPECT_TRUE(scene.agrees(client));
}

TEST(Lockstep, NeverPredictsAndItsDelayCoversTheRoundTrip) {
  Scene scene(
      {.game = probe_game([](BackstepGame& game) { game.flags = BACKSTEP_GAME_LOCKSTEP; })});
  const SimulatedClient& near = scene.add(links::good);
  SimulatedClient& far = scene.add(links::bad);
  far.after_frame = [](ClientCore& core) { EXPECT_EQ(core.stats().prediction, 0); };
  scene.run_for(30s);
  EXPECT_NEAR(near.core().stats().input_delay, 5, 2);
  EXPECT_NEAR(far.core().stats().input_delay, 17, 4);
  for (const auto& client : scene.clients()) {
    const ClientStats stats = client->core().stats();
    EXPECT_EQ(stats.rollbacks, 0U);
    EXPECT_LE(stats.stalled_frames * 100, stats.frames);
    EXPECT_TRUE(scene.agrees(*client));
  }
}

}  // namespace
}  // namespace backstep::testing
