// Who is there, as clients and the step see it, and what a held lobby feels like.

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"

namespace backstep::testing {
namespace {

using Order = Probe::Order;

/// Each member as their id, and a letter for each of connected, loaded and wanting a rematch.
std::string listed(const SimulatedClient& client) {
  std::string text;
  for (const RoomMember& member : client.core().members()) {
    text += std::to_string(std::uint64_t(member.player)) + (member.connected ? "c" : "") +
            (member.loaded ? "l" : "") + (member.wants_rematch ? "r" : "") + ' ';
  }
  return text;
}

bool is_disconnected(Scene& scene, const SimulatedClient& client) {
  return scene.match().timeline().inputs().disconnected(Scene::seat_of(client));
}

TEST(Presence, AWaitingRoomListsWhoHasComeAndWhoIsExpected) {
  Scene scene;
  scene.open_for(3);
  const SimulatedClient& first = scene.add_player(1);
  scene.add(links::bad, {.options = {.player = PlayerId{3}, .play = {.profile = {'x'}}}});
  const SimulatedClient& watcher = scene.add_spectator(9);
  scene.run_for(5s);
  ASSERT_EQ(first.core().status(), ClientStatus::waiting);
  for (const SimulatedClient* const client : {&first, &watcher}) {
    ASSERT_EQ(listed(*client), "1cl 2 3cl ");
    const std::span<const RoomMember> members = client->core().members();
    EXPECT_EQ(members[1].trusted, Buffer{1});
    EXPECT_EQ(members[2].seats, std::vector{Seat{2}});
    EXPECT_EQ(members[2].profile, Buffer{'x'});
    EXPECT_NEAR(seconds(members[0].round_trip), 0.05, 0.015);
    EXPECT_EQ(members[1].round_trip, 0s);
    EXPECT_NEAR(seconds(members[2].round_trip), 0.21, 0.04);
    EXPECT_EQ(client->core().spectators(), 1U);
    EXPECT_EQ(client->core().match_id(), scene.room().match()->setup().id);
  }
  scene.run_for(60s);
  EXPECT_EQ(listed(first), "1cl 3cl ");
}

TEST(Presence, ALossIsKnownAfterASecondAndAReturnOnceThePlayerHasLoaded) {
  Scene scene({.rooms = {.seat_grace = 5s}});
  const SimulatedClient& stayer = scene.add_player(1);
  scene.run_for(1s);
  SimulatedClient& lost = scene.add_player(2);
  ASSERT_TRUE(scene.await_play());
  lost.crash();
  scene.run_for(900ms);
  EXPECT_FALSE(is_disconnected(scene, lost));
  scene.run_for(250ms);
  EXPECT_TRUE(is_disconnected(scene, lost));
  EXPECT_EQ(listed(stayer), "1cl 2 ");

  SimulatedClient& back = scene.add_player(2, links::awful);
  ASSERT_TRUE(scene.run_until([&] { return listed(stayer) == "1cl 2c "; }, 10s));
  EXPECT_TRUE(is_disconnected(scene, lost));
  ASSERT_TRUE(scene.run_until([&] { return !is_disconnected(scene, lost); }, 10s));
  ASSERT_TRUE(scene.await_play());
  EXPECT_TRUE(scene.agrees(stayer) && scene.agrees(back));

  back.crash();
  scene.run_for(16s);
  EXPECT_EQ(listed(stayer), "1cl ");
}

TEST(Presence, WakesAHoldOnlyIfTheGameAsksAndIsHiddenFromATableThatDoesNot) {
  constexpr std::uint32_t waking = BACKSTEP_GAME_PRESENCE | BACKSTEP_GAME_WAKE_ON_PRESENCE;
  for (const std::uint32_t flags : {0U, std::uint32_t{BACKSTEP_GAME_PRESENCE}, waking}) {
    SCOPED_TRACE(flags);
    Scene scene({.game = probe_game([=](BackstepGame& game) { game.flags = flags; })});
    scene.add();
    SimulatedClient& lost = scene.add();
    ASSERT_TRUE(scene.await_play());
    scene.order({.order = Order::pause});
    scene.run_for(3s);
    const Tick held_at = scene.tick();
    lost.cut_link(3s);
    scene.run_for(1100ms);
    EXPECT_EQ(scene.tick() - held_at, flags == waking ? 1 : 0);
    scene.order({});
    scene.run_for(100ms);
    EXPECT_EQ(is_disconnected(scene, lost), flags != 0);
    scene.run_for(3s);
    EXPECT_EQ(scene.tick() - held_at, flags == waking ? 3 : 1);
    EXPECT_TRUE(scene.agrees(lost));
  }
}

TEST(Presence, ReachesADelayedSpectatorNoSoonerThanTheMatchDoes) {
  Scene scene({.rooms = {.spectator_delay = 10s}});
  SimulatedClient& player = scene.add_player(1);
  const SimulatedClient& watcher = scene.add_spectator(9);
  scene.run_for(12s);
  ASSERT_EQ(listed(watcher), "1cl ");
  EXPECT_EQ(watcher.core().members()[0].round_trip, 0s);
  scene.add_player(2);
  player.leave();
  scene.run_for(9900ms);
  const SimulatedClient& late = scene.add_spectator(10);
  EXPECT_EQ(listed(watcher), "1cl ");
  scene.run_for(2s);
  EXPECT_EQ(listed(watcher), "2cl ");
  EXPECT_EQ(listed(late), "2cl ");
}

TEST(Hold, ACommandShowsOnTheNextFrameAndStaysThroughTheOthers) {
  Scene scene({.rooms = {.min_players = 2}});
  SimulatedClient& picker = scene.add(links::bad);
  SimulatedClient& other = scene.add();
  ASSERT_TRUE(scene.await_play());
  scene.order({.order = Order::pause});
  scene.run_for(2s);

  std::uint32_t sent = 0;
  picker.after_frame = [&](const ClientCore& core) {
    EXPECT_EQ(core.status(), ClientStatus::held);
    EXPECT_EQ(shown_state(picker).seats[Scene::seat_of(picker).index].commands, sent);
  };
  Random random(1);
  for (int i = 0; i < 100; ++i) {
    SimulatedClient& sender = random.below(2) == 0 ? picker : other;
    ASSERT_TRUE(send(sender, {.number = std::uint32_t(i)}));
    sent += &sender == &picker ? 1 : 0;
    scene.run_for(random.below(150) * 1ms);
  }
  scene.run_for(3s);
  EXPECT_EQ(shown_tick(picker), scene.tick());
  EXPECT_TRUE(scene.agrees(picker));
}

TEST(Waits, ANoShowALostSeatAndAnEndedRoomEachHaveTheirOwn) {
  Scene scene({.rooms = {.seat_grace = 100s, .start_timeout = 5s, .linger = 20s}});
  ASSERT_TRUE(scene.host().open_room(
      "default", {.roster = {{PlayerId{1}, Seat{0}}, {PlayerId{2}, Seat{1}}}}, scene.now()));
  SimulatedClient& player = scene.add_player(1);
  scene.run_for(6s);
  ASSERT_EQ(player.core().status(), ClientStatus::playing);
  player.cut_link(50s);
  scene.run_for(55s);
  EXPECT_EQ(scene.tally(player).joins, 1U);
  scene.order({.order = Order::finish});
  scene.run_for(19s);
  EXPECT_EQ(scene.host().room_count(), 1U);
  scene.run_for(2s);
  EXPECT_EQ(scene.host().room_count(), 0U);
}

}  // namespace
}  // namespace backstep::testing
