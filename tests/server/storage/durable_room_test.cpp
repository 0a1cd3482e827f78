// What a room keeps across a restart, and what becomes of those who come back to it.

#include "tests/server/storage/ranked.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;

TEST_F(Ranked, PlayersWhoMissTheLastTickAndARestartAreToldTheOneResult) {
  const MatchId match = begin();
  for (SimulatedClient* const player : players) player->cut_link(3s);
  order({.order = Probe::Order::finish, .number = 7});
  server.run_for(1s);
  restart();
  for (const SimulatedClient* const player : players)
    expect_told(*player, match, EndReason::finished);
  EXPECT_EQ(scene.host().room_count(), 0U);
  EXPECT_EQ(listed(), std::vector{match});

  players[0]->core().rematch();
  EXPECT_EQ(players[0]->core().status(), ClientStatus::closed);
  players[1]->leave();
  EXPECT_NE(players[1]->core().error(), nullptr);
}

TEST_F(Ranked, AnOldTokenNeitherHoldsTheNameNorEntersTheNextRoom) {
  const MatchId first = begin();
  const Ticket old = ticket;
  finish(first);
  server.run_for(1s);
  expect_told(server.add(PlayerId{1}, old), first, EndReason::finished);

  const MatchId second = begin();
  expect_told(server.add(PlayerId{1}, old), first, EndReason::finished);
  finish(second);
  EXPECT_EQ(listed(), (std::vector{first, second}));
}

TEST_F(Ranked, AClientThatRedialsALostRoomDoesNotPassIntoAnother) {
  const SimulatedClient& player = server.add(PlayerId{1}, {});
  server.run_for(1s);
  server.kill();
  for (const Path& folder : {server.folder().journal(), server.folder().replays()}) {
    server.disk.remove_folder(folder);
  }
  restart();
  server.add(PlayerId{2}, {});
  ASSERT_TRUE(server.run_until([&] { return player.core().error() != nullptr; }));
  EXPECT_EQ(player.core().error()->code, ErrorCode::refused);
  EXPECT_EQ(scene.room().membership().seating().find(PlayerId{1}), nullptr);
}

TEST_F(Ranked, ARoomSurvivesAPowerCutAsSoonAsItsOpeningIsAnswered) {
  const MatchId played = open("played").value();
  server.cut_power();
  restart();
  players = {&add(1), &add(2)};
  server.run_for(1s);
  finish(played);

  const MatchId unplayed = open("unplayed").value();
  restart();
  server.run_for(61s);
  EXPECT_EQ(listed(), (std::vector{played, unplayed}));
  EXPECT_EQ(server.results().result(unplayed)->end.reason, EndReason::abandoned);
}

TEST_F(Ranked, AKillBetweenTheStartAndTheFirstTickWaitsForThePlayers) {
  const MatchId match = open().value();
  players = {&add(1), &add(2)};
  ASSERT_TRUE(server.run_until([&] { return scene.room().phase() == RoomPhase::playing; }));
  ASSERT_EQ(scene.tick(), Tick{0});
  restart();
  ASSERT_TRUE(server.run_until([&] { return players[0]->confirmed() > Tick{10}; }));
  finish(match);
  expect_whole_replay(match);
}

TEST_F(Ranked, ABanOutlivesARestart) {
  begin();
  ASSERT_TRUE(scene.room().kick(PlayerId{2}, scene.now()));
  server.run_for(20ms);
  server.cut_power();
  restart();
  const SimulatedClient& banned = add(2);
  ASSERT_TRUE(server.run_until([&] { return banned.core().error() != nullptr; }));
  EXPECT_EQ(banned.core().error()->code, ErrorCode::kicked);
}

TEST_F(Ranked, AHoldKeepsTheTimeThatItHadLeft) {
  begin();
  order({.order = nap, .number = 600'000});
  server.run_for(240s);
  const Tick held = scene.tick();
  restart();
  server.run_for(359s);
  EXPECT_EQ(scene.tick(), held);
  server.run_for(10s);
  EXPECT_GT(scene.tick(), held);
}

/// A game's data loads only when the test says so.
struct SlowToLoad : Ranked {
  SlowToLoad()
      : Ranked({.executors = {.loading = [this](const std::string& /*options*/) -> Executor {
                  return [this](std::function<void()> job) {
                    load = std::move(job);
                    if (!is_slow) load();
                  };
                }}}) {}

  bool is_slow = false;
  std::function<void()> load;
};

TEST_F(SlowToLoad, PlayersWhoAreBackBeforeTheirRoomIsReadyKeepTheirSeats) {
  const MatchId match = begin();
  players = {&add(1), &add(2)};  // With later logins than the first two.
  server.run_for(1s);
  is_slow = true;
  restart();
  ASSERT_TRUE(server.run_until([&] { return scene.room().membership().members().size() == 2; }));
  load();
  server.run_for(2s);
  finish(match);
}

struct Delayed : Ranked {
  Delayed() : Ranked({.rooms = {.spectator_delay = 20s}}) {}
};

TEST_F(Delayed, SpectatorsStayBehindAfterARestart) {
  begin();
  server.run_for(70s);
  restart();
  Ticket watching = ticket;
  watching.role = Ticket::Role::spectator;
  const SimulatedClient& spectator = server.add(PlayerId{3}, watching);
  for (int i = 0; i < 300; ++i) {
    server.run_for(100ms);
    ASSERT_GE(scene.tick() - spectator.confirmed(), 15 * 60);
  }
  EXPECT_GT(spectator.confirmed(), Tick{60 * 60});
  EXPECT_TRUE(scene.agrees(spectator));
}

TEST_F(Ranked, PlayersStartAnotherMatchOnlyIfTheBackendAllowedIt) {
  for (const bool allowed : {false, true}) {
    const MatchId match = begin(allowed ? "friendly" : "ranked", allowed);
    restart();
    server.run_for(3s);
    order({.order = Probe::Order::finish});
    for (SimulatedClient* const player : players) {
      expect_told(*player, match, EndReason::finished);
      player->core().rematch();
    }
    server.run_for(2s);
    EXPECT_EQ(players[0]->core().status(), allowed ? ClientStatus::playing : ClientStatus::closed);
    EXPECT_EQ(server.journal().store().unfinished().size(), allowed ? 1U : 0U);
    EXPECT_EQ(scene.host().room_count(), allowed ? 1U : 0U);
  }
}

TEST_F(Ranked, RestartingTheGameIsNotAskingForARematch) {
  const MatchId match = begin("friendly", true);
  order({.order = Probe::Order::finish});
  expect_told(*players[0], match, EndReason::finished);
  players[0]->leave();
  server.run_for(1s);
  expect_told(add(1), match, EndReason::finished);
  EXPECT_TRUE(server.journal().store().unfinished().empty());
}

TEST_F(Ranked, APlayerWhoStaysOnDoesNotKeepTheRoomForEver) {
  begin();
  order({.order = Probe::Order::finish});
  server.run_for(55s);
  EXPECT_FALSE(open());
  server.run_for(10s);
  EXPECT_EQ(scene.host().room_count(), 0U);
  EXPECT_EQ(players[0]->core().status(), ClientStatus::finished);
}

TEST_F(Ranked, AStoppedRoomsNameIsFreeAtOnce) {
  const MatchId first = begin();
  scene.room().stop(scene.now());
  const MatchId second = open().value();
  restart();
  expect_told(*players[0], first, EndReason::stopped);
  EXPECT_EQ(scene.room().match()->setup().id, second);
}

TEST_F(Ranked, ConnectionsThatNeverSayHelloShutNobodyElseOut) {
  const MatchId match = open().value();
  // Each gets as far as being admitted, and then hears nothing more.
  for (int i = 0; i < 500; ++i) {
    SimulatedClient& mute = add(1);
    mute.on_sent = [&mute](Bytes datagram) {
      if (DatagramKind{datagram[0]} == DatagramKind::response) mute.freeze(1h);
    };
  }
  server.run_for(500ms);
  EXPECT_EQ(scene.room().membership().members().size(), 4U);
  players = {&add(1), &add(2)};
  server.run_for(1s);
  finish(match);
}

TEST(Roster, OneThatIsTooSmallForTheGameIsRefused) {
  Scene scene({.game = probe_game([](BackstepGame& game) { game.min_players = 2; })});
  const Expected<> opened =
      scene.host().open_room("alone", {.roster = {{PlayerId{1}, Seat{0}, {}}}}, scene.now());
  ASSERT_FALSE(opened);
  EXPECT_EQ(opened.error().message, "the game needs 2 players, but the roster has 1");
}

}  // namespace
}  // namespace backstep::testing
