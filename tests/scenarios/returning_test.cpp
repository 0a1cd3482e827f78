// Keeping a seat through outages, moves and restarts, of the client or of the server.

#include <gtest/gtest.h>

#include "tests/scenarios/admission.hpp"

namespace backstep::testing {
namespace {

Buffer token_for(std::uint64_t player, std::int64_t expires, Ticket ticket = {},
                 std::chrono::seconds timeout = 10s) {
  SeededEntropy entropy(player);
  return *mint_token({.player = PlayerId{player},
                      .ticket = std::move(ticket),
                      .servers = {Simulator::server_address},
                      .expires = expires,
                      .timeout = timeout},
                     development_key, entropy);
}

TEST(Returning, AChangeOfAddressGoesUnnoticed) {
  Scene scene;
  SimulatedClient& client = scene.add(links::typical);
  ASSERT_TRUE(scene.await_play());
  for (int i = 0; i < 5; ++i) {
    client.move_to(scene.fresh_address());
    scene.run_for(2s);
  }
  const ClientStats stats = client.core().stats();
  EXPECT_EQ(stats.reconnects + stats.stalled_frames + stats.late_inputs, 0U);
  EXPECT_TRUE(scene.is_playing(client));
}

TEST(Returning, TakesUnderTwoSecondsAfterAnyOutageOrFreeze) {
  for (const Duration length : {500ms, 2'000ms, 9'000ms, 10'500ms, 15'000ms, 45'000ms}) {
    for (const bool frozen : {false, true}) {
      Scene scene({}, std::uint64_t(length.count()));
      SimulatedClient& client = scene.add(links::typical);
      const SimulatedClient& other = scene.add();
      ASSERT_TRUE(scene.await_play());
      frozen ? client.freeze(length) : client.cut_link(length);
      scene.run_for(length + 1ms);
      const Tick back = scene.tick();
      EXPECT_TRUE(scene.run_until(
          [&] { return client.confirmed() > back && scene.is_playing(client); }, 2s))
          << length.count() << ' ' << frozen;
      EXPECT_TRUE(scene.agrees(client));
      EXPECT_EQ(scene.tally(client).joins, 1U);
      EXPECT_EQ(other.core().stats().stalled_frames, 0U);
    }
  }
}

TEST(Returning, AClientFarBehindOnALiveConnectionGetsASnapshotWhicheverArrivesFirst) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Scene scene({}, seed);
    scene.add();
    SimulatedClient& client =
        scene.add(links::awful, {.options = {.token = token_for(7, INT64_MAX, {}, 60s)}});
    ASSERT_TRUE(scene.await_play());
    client.freeze(20s);
    client.cut_link(19900ms);
    scene.run_for(25s);
    ASSERT_TRUE(scene.await_play(1s) && scene.agrees(client)) << seed;
    EXPECT_GE(scene.host().counters().snapshots_sent, 3U);
    EXPECT_LT(client.core().stats().round_trip, 1s);
  }
}

TEST(Returning, ARestartedClientGetsItsSeatAndNobodyElseDoes) {
  Scene scene({.game = probe_game([](BackstepGame& game) { game.max_players = 2; })});
  scene.add();
  SimulatedClient& before = scene.add(links::good, as_player(7));
  ASSERT_TRUE(scene.await_play());
  const Seat seat = Scene::seat_of(before);
  ASSERT_TRUE(send(before, {}));
  scene.run_for(1s);
  before.crash();
  scene.run_for(50s);
  expect_refusal(scene, scene.add(), ErrorCode::room_full, "full");
  expect_refusal(
      scene,
      scene.add(links::good, {.options = {.token = token_for(8, INT64_MAX, {.seat = seat})}}),
      ErrorCode::refused, "another player's");

  SimulatedClient& after = scene.add(links::good, as_player(7));
  ASSERT_TRUE(scene.await_play());
  ASSERT_TRUE(send(after, {}));
  scene.run_for(1s);
  EXPECT_EQ(Scene::seat_of(after), seat);
  EXPECT_EQ(scene.tally(after).joins, 1U);
  EXPECT_EQ(scene.tally(after).commands, 2U);
}

TEST(Returning, TheNewestConnectionReplacesTheOlder) {
  Scene scene;
  const SimulatedClient& older = scene.add(links::good, as_player(7));
  ASSERT_TRUE(scene.await_play());
  const SimulatedClient& newer = scene.add(links::good, as_player(7));
  expect_refusal(scene, older, ErrorCode::replaced, "connected again");
  ASSERT_TRUE(scene.await_play());
  EXPECT_EQ(scene.tally(newer).joins, 1U);
}

TEST(Returning, ASeatIsLostAfterTheGraceTimeAndAnEmptyRoomCloses) {
  Scene scene({.rooms = {.seat_grace = 5s}});
  SimulatedClient& stayer = scene.add();
  SimulatedClient& lost = scene.add();
  ASSERT_TRUE(scene.await_play());
  lost.crash();
  scene.run_for(14s);
  EXPECT_TRUE(scene.tally(lost).seated);
  scene.run_for(2s);
  EXPECT_FALSE(scene.tally(lost).seated);
  EXPECT_EQ(scene.tally(lost).left_for, LeaveReason::timed_out);

  stayer.leave();
  scene.run_for(1s);
  EXPECT_EQ(scene.record().matches[0].ended->end.reason, EndReason::abandoned);
  EXPECT_EQ(scene.host().room_count() + scene.host().connection_count(), 0U);
}

TEST(Returning, AnExpiredTokenReclaimsItsSeatButTakesNoNewOne) {
  Scene scene;
  const ClientSpec holder{.options = {.token = token_for(7, scene.unix_seconds + 30)}};
  const ClientSpec stranger{.options = {.token = token_for(8, scene.unix_seconds + 30)}};
  const ClientSpec onlooker{.options = {.token = token_for(9, scene.unix_seconds + 30,
                                                           {.role = Ticket::Role::spectator})}};
  SimulatedClient& before = scene.add(links::good, holder);
  ASSERT_TRUE(scene.await_play());
  before.crash();
  scene.unix_seconds += 60;
  expect_refusal(scene, scene.add(links::good, stranger), ErrorCode::refused, "expired");
  expect_refusal(scene, scene.add(links::good, onlooker), ErrorCode::refused, "expired");
  const SimulatedClient& after = scene.add(links::good, holder);
  EXPECT_TRUE(scene.run_until([&] { return scene.is_playing(after); }, 3s));
}

TEST(Returning, AResumedMatchGoesOnAndSaysIfTicksWereLost) {
  for (const bool loses_ticks : {false, true}) {
    Scene scene;
    SimulatedClient& client = scene.add(links::typical);
    scene.add();
    ASSERT_TRUE(scene.await_play());
    Checkpoint checkpoint = scene.checkpoint();
    if (loses_ticks) {
      scene.run_for(1s);
      ++checkpoint.room.setup.epoch;
    }
    int new_epochs = 0;
    client.after_frame = [&](ClientCore& core) {
      new_epochs += core.correction().new_epoch ? 1 : 0;
    };
    scene.replace_server();
    ASSERT_TRUE(scene.host().resume_room(checkpoint, scene.now()));
    scene.run_for(2500ms);
    EXPECT_TRUE(scene.is_playing(client) && scene.agrees(client));
    EXPECT_EQ(client.core().stats().desyncs, 0U);
    EXPECT_EQ(client.core().stats().reconnects, 1U);
    EXPECT_EQ(new_epochs, loses_ticks ? 1 : 0);
    EXPECT_EQ(scene.tally(client).joins, 1U);
  }
}

}  // namespace
}  // namespace backstep::testing
