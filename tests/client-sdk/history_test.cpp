#include "client-sdk/recording/history.hpp"

#include <map>
#include <thread>

#include <gtest/gtest.h>

#include <backstep/client.hpp>

#include "replay/replay_player.hpp"
#include "tests/support/scene/scene.hpp"
#include "tests/support/seeds.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

/// A simulated client that keeps a history, and apart from it the events that it has confirmed.
struct Keeper {
  Keeper(Scene& scene, Duration length) : history(probe_game(), length) {
    const auto keep = [this](const ConfirmedTick& tick) {
      const ClientCore& core = client->core();
      history.note_confirmed(*core.match(), core.follower()->predictor().match().instance().data(),
                             tick);
    };
    client = &scene.add(links::typical, {.options = {.play = {.on_confirmed = keep}}});
    client->after_frame = [this](const ClientCore& core) {
      for (const RawEvent& event : core.events())
        confirmed_events[event.tick] += event.stage == EventStage::confirmed ? 1 : 0;
    };
  }

  History history;
  SimulatedClient* client = nullptr;
  std::map<Tick, std::size_t> confirmed_events;
};

TEST(History, GivesTheServersStateAndTheConfirmedEventsOfAnyTickInAnyOrder) {
  for (const std::uint64_t seed : seeds(5)) {
    Scene scene({}, seed);
    Keeper keeper(scene, 5s);
    scene.add();
    scene.run_for(20s + seed * 211ms);
    const TickRange kept = keeper.history.range().value();
    EXPECT_EQ(kept.last, keeper.client->confirmed());
    EXPECT_GE(kept.last - kept.first, 300);
    EXPECT_LE(kept.last - kept.first, 420);

    Random random(seed);
    std::size_t events = 0;
    for (int i = 0; i < 500; ++i) {
      const Tick tick = kept.last - (i < 100 ? 99 - i : random.below(301));
      const RawPastTick past = *keeper.history.read(tick);
      ASSERT_EQ(state_hash(past.state), scene.record().matches[0].hash_at(tick));
      ASSERT_EQ(past.events.size(), keeper.confirmed_events[tick]) << tick.number;
      events += past.events.size();
    }
    EXPECT_GT(events, 10U);
    for (const Tick lacking : {kept.first - 1, kept.last + 1, Tick{INT64_MIN}, Tick{INT64_MAX}})
      EXPECT_EQ(keeper.history.read(lacking).error().code, ErrorCode::not_found);
  }
}

TEST(History, LeavesOutWhatWasSkippedOrWrongAndAReplayOfItStillVerifies) {
  Scene scene;
  Keeper keeper(scene, 60s);
  scene.add();
  scene.run_for(3s);
  keeper.client->corrupt(Tick{}, 1);
  scene.run_for(3s);
  keeper.client->cut_link(15s);
  scene.run_for(25s);

  const TickRange kept = keeper.history.range().value();
  std::int64_t lacking = 0;
  for (Tick tick = kept.first; tick <= kept.last; ++tick) {
    const Expected<RawPastTick> past = keeper.history.read(tick);
    lacking += past ? 0 : 1;
    ASSERT_TRUE(!past || state_hash(past->state) == scene.record().matches[0].hash_at(tick));
  }
  EXPECT_NEAR(double(lacking), 15 * 60, 120);

  for (const TickRange wanted :
       {TickRange{Tick{INT64_MIN}, Tick{INT64_MAX}}, TickRange{Tick{77}, kept.last - 5}}) {
    ReplayPlayer player = *ReplayPlayer::create(
        probe_game(), *ReplayFile::from_bytes(*keeper.history.encode(wanted)));
    EXPECT_TRUE(verify(player));
    EXPECT_EQ(player.file().first_tick(), std::max(wanted.first, kept.first));
    EXPECT_EQ(player.file().last_tick(), std::min(wanted.last, kept.last));
  }
  EXPECT_FALSE(keeper.history.encode({Tick{600}, Tick{700}}));
  EXPECT_FALSE(keeper.history.encode({Tick{80}, Tick{70}}));
}

TEST(History, OutlastsTheEndOfAMatchButNotTheNext) {
  Scene scene;
  Keeper keeper(scene, 60s);
  scene.run_for(10s);
  scene.order({.order = Probe::Order::finish});
  scene.run_for(1s);
  EXPECT_TRUE(keeper.history.read(Tick{300}));
  keeper.client->core().rematch();
  scene.run_for(2s);
  EXPECT_FALSE(keeper.history.read(Tick{300}));
  EXPECT_EQ(state_hash(keeper.history.read(Tick{30})->state),
            scene.record().matches[1].hash_at(Tick{30}));
}

TEST(History, ForgetsTicksThatAServerHasLost) {
  Scene scene;
  Keeper keeper(scene, 60s);
  scene.run_for(3s);
  Checkpoint checkpoint = scene.checkpoint();
  checkpoint.room.setup.begin_epoch();
  const Tick lost = scene.tick() + 30;
  scene.run_for(1s);
  ASSERT_TRUE(keeper.history.read(lost));
  scene.replace_server();
  ASSERT_TRUE(scene.host().resume_room(checkpoint, scene.now()));
  keeper.client->cut_link(8s);
  scene.add();
  scene.run_for(12s);
  ASSERT_GT(keeper.client->confirmed(), lost + 300);
  EXPECT_FALSE(keeper.history.read(lost));
}

TEST(History, IsTypedInAClientAsAreItsConfirmedTicks) {
  std::map<Tick, Buffer> heard;
  Client<Probe> client({.offline = Offline{.bots = 2}, .history = 2s},
                       [&](const ConfirmedTick& tick, const Probe::State& state) {
                         heard[tick.tick] = serialize(state);
                         EXPECT_TRUE(std::ranges::equal(tick.state, heard[tick.tick]));
                       });
  EXPECT_FALSE(client.history() || client.past(Tick{0}));
  const auto end = std::chrono::steady_clock::now() + patience;
  for (; client.confirmed_tick() < Tick{20}; std::this_thread::sleep_for(2ms)) {
    ASSERT_LT(std::chrono::steady_clock::now(), end);
    client.update({.move = 1});
  }
  for (const auto& [tick, state] : heard) EXPECT_EQ(serialize(client.past(tick)->state()), state);

  Client<Probe> replay = client.instant_replay(Tick{5}, Tick{15});
  EXPECT_EQ(replay.match_id(), client.match_id());
  client = Client<Probe>({});
  replay.update();
  EXPECT_EQ(serialize(replay.current()), heard[Tick{5}]);
  EXPECT_EQ(replay.playback()->last_tick(), Tick{15});
}

TEST(History, SaysWhyItHasNothing) {
  Client<Probe> without({.offline = Offline{}});
  EXPECT_NE(without.past(Tick{0}).error().message.find("`history`"), std::string::npos);
  EXPECT_EQ(without.instant_replay(Tick{0}, Tick{1}).status(), ClientStatus::closed);
  for (const Duration length : {Duration{-1}, Duration{601s}})
    EXPECT_EQ(Client<Probe>({.offline = Offline{}, .history = length}).error()->code,
              ErrorCode::limit_exceeded);
}

}  // namespace
}  // namespace backstep::testing
