// What players' real machines do: sleep, displays, Wi-Fi and NATs.

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"
#include "tests/support/seeds.hpp"
#include "tools/simulator/play_measures.hpp"

namespace backstep::testing {
namespace {

/// Taps the button on every `period`th tick that the client samples.
struct Tapper {
  Tapper(SimulatedClient& client, std::int64_t period)
      : script(client, [this, period](Tick tick) {
          const bool tap = is_active && tick.number % period == 0;
          taps += tap ? 1 : 0;
          return Probe::Input{.fire = tap, .look = std::int16_t(tap ? -3 : 0)};
        }) {}

  bool is_active = false;
  std::uint32_t taps = 0;
  Script script;
};

TEST(Sleep, PlayIsNormalWithinASecondAndAHalfOfWaking) {
  for (const std::uint64_t seed : seeds(10)) {
    for (const Duration length : {300ms, 5000ms, 9000ms}) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", " + std::to_string(length / 1ms) + " ms");
      Scene scene({}, seed);
      scene.add();
      SimulatedClient& sleeper = scene.add(Impairment::of_round_trip(100ms, 10ms, 0));
      Tapper tapper(sleeper, 5);
      scene.run_for(10s);
      sleeper.sleep(length);
      scene.run_for(length + 1500ms);

      const ClientStats before = sleeper.core().stats();
      const std::uint32_t missing = scene.tally(sleeper).missing;
      tapper.is_active = true;
      scene.run_for(10s);
      tapper.is_active = false;
      scene.run_for(1s);
      EXPECT_EQ(sleeper.core().stats().stalled_frames, before.stalled_frames);
      EXPECT_EQ(scene.tally(sleeper).missing, missing);
      EXPECT_EQ(scene.tally(sleeper).presses, tapper.taps);
      EXPECT_TRUE(scene.agrees(sleeper));
    }
  }
}

TEST(Estimates, ReturnToWhatTheyWereAfterAnyDisturbance) {
  constexpr Impairment calm = Impairment::of_round_trip(60ms, 4ms, 0);
  Impairment scanning = calm;
  scanning.stall_interval = 2s;
  scanning.stall_length = 500ms;
  const std::vector<std::function<void(SimulatedClient&)>> disturbances{
      [](SimulatedClient& client) { client.sleep(5s); },
      [](SimulatedClient& client) { client.sleep(12s); },
      [](SimulatedClient& client) { client.freeze(5s); },
      [](SimulatedClient& client) { client.cut_link(5s); },
      [](SimulatedClient& client) { client.set_link(links::awful, links::awful); },
      [](SimulatedClient& client) { client.set_link({.delay = 150ms}, {.delay = 150ms}); },
      [=](SimulatedClient& client) { client.set_link(scanning, scanning); }};
  for (std::size_t i = 0; i < disturbances.size(); ++i) {
    SCOPED_TRACE(i);
    Scene scene;
    SimulatedClient& client = scene.add(calm);
    // The mean lead of the shown time over the server's, and the input delay.
    const auto measure = [&] {
      double lead = 0;
      for (int sample = 0; sample < 500; ++sample) {
        scene.run_for(7ms);
        lead += double(shown_tick(client) - scene.tick()) + client.core().blend();
      }
      return std::pair(lead / 500, client.core().stats().input_delay);
    };
    scene.run_for(15s);
    const auto [lead, delay] = measure();
    disturbances[i](client);
    scene.run_for(12s);
    client.set_link(calm, calm);
    scene.run_for(20s);
    const auto [new_lead, new_delay] = measure();
    EXPECT_NEAR(new_lead, lead, 0.5);
    EXPECT_NEAR(new_delay, delay, 0.01);
  }
}

TEST(Displays, NearTheTickRateOrAMultipleJudderAtMostTenTimesAMinute) {
  for (const double frame_rate : {30.0, 59.94, 60.0, 60.05, 119.95, 120.0, 240.0}) {
    for (const std::uint64_t seed : seeds(3)) {
      Scenario scenario{.game = synthetic_game(), .duration = 120s, .seed = seed};
      scenario.players.assign(
          4,
          {.options = {.impairment = links::good}, .frame_rate = frame_rate, .frame_noise = 1ms});
      const std::vector<PlayerMeasures> measures = *measure_play(scenario);
      for (const PlayerMeasures& player : measures)
        EXPECT_LE(player.judders_per_minute, 10) << frame_rate << " Hz, seed " << seed;
    }
  }
}

TEST(Displays, InLockstepToo) {
  for (const double frame_rate : {59.94, 60.0}) {
    Scenario scenario{
        .game = probe_game([](BackstepGame& game) { game.flags = BACKSTEP_GAME_LOCKSTEP; }),
        .duration = 120s};
    scenario.players.assign(
        4, {.options = {.impairment = links::good}, .frame_rate = frame_rate, .frame_noise = 1ms});
    const std::vector<PlayerMeasures> measures = *measure_play(scenario);
    for (const PlayerMeasures& player : measures)
      EXPECT_LE(player.judders_per_minute, 10) << frame_rate;
  }
}

TEST(Displays, TheJudderOfARateThatCannotBeEvenIsMeasured) {
  const Scenario scenario{.game = synthetic_game(), .players = {{.frame_rate = 59}}};
  EXPECT_NEAR(measure_play(scenario)->at(0).judders_per_minute, 60, 3);
}

TEST(Displays, NoiseOfSeveralFramesIsAHitch) {
  const Scenario scenario{.game = synthetic_game(), .players = {{.frame_noise = 200ms}}};
  EXPECT_LT(measure_play(scenario)->at(0).stats.frames, 1000U);
}

TEST(Copies, OneThatWakesIsToldThatAnotherHasTakenItsPlace) {
  for (const Duration length : {3s, 30s, 200s}) {
    Scene scene;
    SimulatedClient& first = scene.add_player(7);
    ASSERT_TRUE(scene.await_play());
    first.sleep(length);
    scene.run_for(1s);
    const SimulatedClient& second = scene.add_player(7);
    scene.run_for(length + 5s);
    ASSERT_NE(first.core().error(), nullptr);
    EXPECT_EQ(first.core().error()->code, ErrorCode::replaced);
    EXPECT_TRUE(scene.is_playing(second));
    EXPECT_EQ(second.core().stats().reconnects, 0U);
  }
}

TEST(Nats, AClientWhosePortHasGoneStaleComesBackFromAnother) {
  for (const bool restarts : {false, true}) {
    Scene scene;
    SimulatedClient& client = scene.add(links::typical);
    ASSERT_TRUE(scene.await_play());
    client.block_port();
    if (restarts) {
      const Checkpoint checkpoint = scene.checkpoint();
      scene.replace_server();
      ASSERT_TRUE(scene.host().resume_room(checkpoint, scene.now()));
    }
    scene.run_for(2s);
    ASSERT_EQ(client.core().status(), ClientStatus::reconnecting);
    EXPECT_TRUE(scene.await_play(4s));
  }
}

TEST(Names, AClientFollowsItsServersNameToANewAddress) {
  /// Where the name used to lead.
  struct Gone final : SimulatedMachine {
    void receive(const Address& /*from*/, MutableBytes /*datagram*/) override {}
    void advance() override {}
    [[nodiscard]] Instant deadline() const override { return never; }
  } gone;
  Scene scene;
  SimulatedClient& client = scene.add();
  ASSERT_TRUE(scene.await_play());
  scene.attach(Simulator::server_address, gone);
  scene.run_for(15s);
  ASSERT_EQ(client.core().status(), ClientStatus::reconnecting);
  client.readdress({Address::parse("[2001:db8::1]:7777").value()});
  EXPECT_TRUE(scene.await_play(2s));
}

TEST(WiFi, NoPressIsLostInAStallUnlessTheGameSetsAShorterLimit) {
  const auto presses_lost = [](Duration stall, std::int64_t period, std::size_t limit_ms) {
    Scene scene({.game = probe_game([=](BackstepGame& game) { game.late_input_ms = limit_ms; })});
    scene.add();
    SimulatedClient& client =
        scene.add({.delay = 20ms, .jitter = 2ms, .stall_interval = 2s, .stall_length = stall});
    Tapper tapper(client, period);
    scene.run_for(5s);
    tapper.is_active = true;
    scene.run_for(60s);
    tapper.is_active = false;
    scene.run_for(3s);
    EXPECT_TRUE(scene.agrees(client));
    EXPECT_EQ(scene.tally(client).looked, -3 * std::int64_t{scene.tally(client).presses});
    return tapper.taps - scene.tally(client).presses;
  };
  for (const Duration stall : {300ms, 500ms, 900ms}) {
    for (const std::int64_t period : {2, 7, 41})
      EXPECT_EQ(presses_lost(stall, period, 0), 0U) << period;
  }
  EXPECT_GT(presses_lost(500ms, 7, 100), 50U);
}

TEST(WiFi, AShortLimitCostsNoInputThatIsOnTime) {
  Scene scene({.game = probe_game([](BackstepGame& game) { game.late_input_ms = 1; })});
  const SimulatedClient& client = scene.add({}, {.frame_rate = 30});
  scene.run_for(10s);
  EXPECT_EQ(scene.tally(client).missing, 0U);
}

TEST(WiFi, APressOnEveryTickDelaysNoOtherLateInput) {
  Scene scene;
  SimulatedClient& client = scene.add();
  std::int16_t turning = 0;
  std::int64_t turned = 0;
  const Script autofire(client, [&](Tick) {
    turned += turning;
    return Probe::Input{.fire = true, .look = turning};
  });
  ASSERT_TRUE(scene.await_play());
  turning = 1;
  client.cut_link(300ms);
  scene.run_for(300ms);
  turning = 0;
  scene.run_for(100ms);
  EXPECT_EQ(scene.tally(client).looked, turned);
}

}  // namespace
}  // namespace backstep::testing
