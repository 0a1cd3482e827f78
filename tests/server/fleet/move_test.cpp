// A room moves from one server of a fleet to another.

#include "tests/server/fleet/fleet_match.hpp"
#include "tests/support/scene/correspondent.hpp"
#include "tests/support/seeds.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;

TEST(Move, LosesNoTickAndStallsNoFrame) {
  for (const std::uint64_t seed : seeds(20)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    FleetMatch match({}, seed, 8);
    std::deque<ClientStats> before;
    for (const SimulatedClient* const player : match.players)
      before.push_back(player->core().stats());
    const Instant began = match.now();
    const Tick first = match.hosted().match().tick();
    for (std::size_t to : {1, 2, 0}) {
      ASSERT_TRUE(match.move(match.opening, match.servers[to].address()));
      match.run_for(1s);
      ASSERT_EQ(match.server_of(match.opening), &match.servers[to]);
    }
    EXPECT_EQ(match.hosted().setup().epoch, 0);
    EXPECT_GE(match.hosted().match().tick() - first,
              match.world.config.game->ticks_in(match.now() - began) - 6);
    for (std::size_t i = 0; i < before.size(); ++i) {
      const ClientStats after = match.players[i]->core().stats();
      EXPECT_EQ(after.stalled_frames, before[i].stalled_frames);
      EXPECT_EQ(after.reconnects, 0);
      EXPECT_LE(after.late_inputs - before[i].late_inputs, 6);
    }
    match.expect_whole_to_the_end();
    EXPECT_FALSE(match.servers[1].verified_replay(match.opening.match));
  }
}

TEST(Move, AndAFailoverDeliverEachMessageOnceAndKeepTheListOfMembers) {
  for (const std::uint64_t seed : seeds(10)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    FleetMatch match({}, seed, 3);
    const Correspondent talker(*match.players[0]);
    const Correspondent listener(*match.players[1]);
    Lines said;
    std::int64_t frames = 0;
    talker.client->before_frame = [&](const ClientCore& /*core*/) {
      if (++frames % 10 != 0) return;
      EXPECT_TRUE(talker.say(said.emplace_back(std::to_string(frames))));
    };
    ASSERT_TRUE(match.move(match.opening, match.servers[1].address()));
    match.run_for(3s);
    match.servers[1].vanish();
    match.run_for(6s);
    talker.client->before_frame = {};
    match.run_for(3s);
    EXPECT_EQ(listener.lines(), said);
    EXPECT_EQ(std::ranges::count(listener.client->core().members(), true, &RoomMember::loaded), 3);
  }
}

TEST(Move, TakesEachPressAndCommandOnce) {
  for (const std::uint64_t seed : seeds(10)) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    FleetMatch match({}, seed, 1, links::good);
    SimulatedClient& player = *match.players[0];
    bool is_active = false;
    Probe::Tally sent;
    const Script script(player, [&](Tick tick) {
      const bool fires = is_active && tick.number % 2 == 0;
      sent.presses += fires ? 1 : 0;
      return Probe::Input{.fire = fires};
    });
    player.before_frame = [&](ClientCore& /*core*/) {
      if (is_active && send(player, {})) ++sent.commands;
      Room* const room = match.room_of(match.opening);
      if (is_active && room != nullptr && room->send_command(serialize(Probe::Command{})))
        ++sent.joins;
    };
    match.run_for(1s);
    const Probe::State before = match.probed();
    is_active = true;
    ASSERT_TRUE(match.move(match.opening));
    match.run_for(500ms);
    is_active = false;
    match.run_for(1s);
    EXPECT_EQ(match.probed().seats[0].presses - before.seats[0].presses, sent.presses);
    EXPECT_EQ(match.probed().seats[0].commands - before.seats[0].commands, sent.commands);
    EXPECT_EQ(match.probed().server_commands - before.server_commands, sent.joins);
  }
}

TEST(Move, ADelayedSpectatorComesAlongAndSeesNothingTooSoon) {
  FleetMatch match({.rooms = {.spectator_delay = 3s}});
  SimulatedClient& spectator = match.add_spectator();
  match.run_for(5s);
  spectator.after_frame = [&](const ClientCore& /*core*/) {
    const Tick newest = match.record().find(match.opening.match, 0)->last_tick();
    EXPECT_GE(newest - spectator.confirmed(), 3 * 60 - 3);
  };
  ASSERT_TRUE(match.move(match.opening));
  const Tick seen = spectator.confirmed();
  match.run_for(5s);
  EXPECT_GT(spectator.confirmed() - seen, 4 * 60);
  EXPECT_EQ(spectator.core().stats().reconnects, 0);
  EXPECT_TRUE(match.agrees(spectator));
}

TEST(Move, AClientIsStillRepairedAfterwards) {
  FleetMatch match;
  match.run_for(20s);
  ASSERT_TRUE(match.move(match.opening));
  match.run_for(1s);
  // It falls so far behind that it needs a snapshot, which the new server numbers by its own
  // stream.
  match.players[0]->set_link(links::typical, {.loss = 1});
  match.players[1]->corrupt(match.players[1]->confirmed() + 30, 1);
  match.run_for(800ms);
  match.players[0]->set_link(links::typical, links::typical);
  match.run_for(3s);
  EXPECT_EQ(match.players[1]->core().stats().desyncs, 1);
  match.expect_whole_to_the_end();
}

TEST(Move, AHeldMatchStaysHeldAndKeepsItsBans) {
  FleetMatch match;
  ASSERT_TRUE(match.room_of(match.opening)->kick(PlayerId{4}, match.now()));
  match.players.pop_back();
  match.command({.order = pause});
  match.run_for(1s);
  const Tick held_at = match.hosted().match().tick();
  ASSERT_TRUE(match.move(match.opening));
  const SimulatedClient& banned = match.join(match.opening, PlayerId{4});
  match.run_for(3s);
  EXPECT_EQ(match.hosted().match().tick(), held_at);
  EXPECT_EQ(match.players[0]->core().status(), ClientStatus::held);
  ASSERT_NE(banned.core().error(), nullptr);
  EXPECT_EQ(banned.core().error()->code, ErrorCode::kicked);
  match.command({.order = resume});
  match.run_for(2s);
  EXPECT_TRUE(match.is_playing(*match.players[0]));
  match.expect_whole_to_the_end();
}

TEST(Move, ARoomThatWaitsForItsPlayersStartsWhereItHasGone) {
  FleetScene fleet;
  const auto opening =
      fleet.open(0, "final", {.roster = {{PlayerId{1}, Seat{0}, {}}, {PlayerId{2}, Seat{1}, {}}}})
          .value();
  const SimulatedClient& early = fleet.join(opening, PlayerId{1});
  fleet.run_for(2s);
  ASSERT_TRUE(fleet.move(opening));
  fleet.run_for(2s);
  EXPECT_EQ(early.core().status(), ClientStatus::waiting);
  // Its token lists only the first server, which refers it.
  const SimulatedClient& late = fleet.join(opening, PlayerId{2});
  fleet.run_for(3s);
  EXPECT_TRUE(fleet.is_playing(early));
  EXPECT_TRUE(fleet.is_playing(late));
}

TEST(Move, AClientThatWasAwayFindsTheRoom) {
  FleetMatch match;
  match.players[0]->cut_link(8s);
  match.run_for(2s);
  ASSERT_TRUE(match.move(match.opening));
  match.servers[0].vanish();
  match.run_for(10s);
  EXPECT_TRUE(match.is_playing(*match.players[0]));
  match.expect_whole_to_the_end();
}

TEST(Move, TheRoomStaysIfTheOtherServerDiesAtAnyPoint) {
  for (Duration delay = 0ms; delay < 1200ms; delay += 37ms) {
    SCOPED_TRACE(delay / 1ms);
    FleetMatch match;
    match.servers[0].fleet().move("final", match.servers[1].address(),
                                  [](const auto& /*outcome*/) {});
    match.run_for(delay);
    match.servers[1].vanish();
    match.run_for(8s);
    for (const SimulatedClient* const player : match.players)
      EXPECT_TRUE(match.is_playing(*player));
    match.expect_whole_to_the_end();
  }
}

TEST(Move, ThroughASlowStoreNeverPutsAPlayersClockBack) {
  FleetMatch match;
  match.world.store_delay = 50ms;
  Tick shown;
  int frames_without_a_tick = 0;
  match.players[0]->after_frame = [&](const ClientCore& core) {
    const Tick head = core.follower()->predictor().head();
    frames_without_a_tick = std::exchange(shown, head) == head ? frames_without_a_tick + 1 : 0;
    EXPECT_LE(frames_without_a_tick, 2);
  };
  ASSERT_TRUE(match.move(match.opening));
  match.run_for(5s);
}

TEST(Move, AFolderThatHasNotNotedItNeverResumesTheMatch) {
  FleetMatch match;
  match.servers[0].fleet().move("final", match.servers[1].address(),
                                [](const auto& /*outcome*/) {});
  while (match.servers[1].fleet().replicator().find(match.opening.match) == nullptr)
    match.run_for(100us);
  match.servers[0].kill();
  match.run_for(2s);
  match.expect_whole_to_the_end();
  match.let_a_day_pass();
  match.servers[0].start();
  match.run_for(2s);
  EXPECT_EQ(match.servers[0].fleet().metrics().fenced, 1);
}

TEST(Move, IsRefusedWithItsCause) {
  FleetMatch match;
  const auto refusal = [&](std::optional<Address> to) {
    const Expected<Address> moved = match.move(match.opening, to);
    return moved ? "" : moved.error().message;
  };
  EXPECT_EQ(refusal(match.servers[0].address()), "the room is on that server already");
  EXPECT_EQ(refusal(Simulator::server_address),
            "no server of the fleet has the address 192.0.2.1:7777");
  match.servers[1].host().drain();
  match.servers[2].host().drain();
  match.run_for(1s);
  EXPECT_EQ(refusal(match.servers[1].address()),
            "203.0.113.1:7777 did not take the room: the server is shutting down");
  EXPECT_EQ(refusal({}), "no other server of the fleet has the room's build, and takes rooms");
  match.world.store_down_until = match.now() + 3s;
  EXPECT_EQ(refusal({}), "the fleet's store does not answer");
  match.run_for(5s);
  for (const SimulatedClient* const player : match.players)
    EXPECT_EQ(player->core().stats().reconnects, 0);
  match.expect_whole_to_the_end();
}

}  // namespace
}  // namespace backstep::testing
