// Who gets into a match, as a player or a spectator, and what the others are told.

#include <gtest/gtest.h>

#include "tests/scenarios/admission.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;

ClientSpec spectator() { return {.options = {.spectate = true}}; }

/// How long a newcomer takes to be playing.
Duration time_to_join(Scene& scene, const Impairment& link, ClientSpec spec = {}) {
  const Instant start = scene.now();
  const SimulatedClient& client = scene.add(link, std::move(spec));
  EXPECT_TRUE(scene.run_until([&] { return scene.is_playing(client); }, 300s));
  EXPECT_TRUE(scene.agrees(client));
  return scene.now() - start;
}

TEST(Joining, TheClockWaitsForEnoughPlayers) {
  Scene scene({.rooms = {.min_players = 2}});
  const SimulatedClient& first = scene.add();
  scene.run_for(3s);
  EXPECT_EQ(first.core().status(), ClientStatus::waiting);
  EXPECT_EQ(scene.tick(), Tick{0});
  scene.add(links::bad);
  ASSERT_TRUE(scene.await_play());
  for (const auto& joined : scene.record().events_of<room_event::PlayerJoined>())
    EXPECT_EQ(joined.tick, Tick{1});
}

TEST(Joining, EveryoneAgreesOnTheTickOfALeaveEvenAtTheStart) {
  for (const Duration played : {Duration{}, Duration{2s}}) {
    Scene scene({.rooms = {.min_players = 2}});
    const SimulatedClient& stayer = scene.add(links::typical);
    const SimulatedClient& watcher = scene.add(links::typical, spectator());
    SimulatedClient& leaver = scene.add({});
    ASSERT_TRUE(scene.run_until([&] { return leaver.confirmed() >= Tick{1}; }, 5s));
    scene.run_for(played);
    const std::size_t seat = Scene::seat_of(leaver).index;
    leaver.leave();
    scene.run_for(1s);
    const Tick left = scene.record().events_of<room_event::PlayerLeft>().at(0).tick;
    EXPECT_EQ(confirmed_state(stayer).seats[seat].left_at, left);
    EXPECT_EQ(confirmed_state(watcher).seats[seat].left_at, left);
    Tick recorded;
    run_offline(*probe_game(), scene.record().matches[0],
                [&](Tick tick, const TickMessages& messages) {
                  if (!messages.leaves.empty()) recorded = tick;
                });
    EXPECT_EQ(recorded, left);
  }
}

TEST(Joining, WhoeverLeavesAtTickZeroWasNeverThere) {
  Scene scene({.rooms = {.min_players = 2}});
  SimulatedClient& impatient = scene.add();
  scene.add(links::good, spectator());
  scene.run_for(1s);
  impatient.leave();
  scene.run_for(1s);
  scene.add();
  scene.add();
  ASSERT_TRUE(scene.await_play());
  EXPECT_EQ(scene.record().events_of<room_event::PlayerJoined>().size(), 2U);
  EXPECT_TRUE(scene.record().events_of<room_event::PlayerLeft>().empty());
  EXPECT_TRUE(scene.agrees(*scene.clients()[1]));
}

TEST(Joining, SurvivesAHitchInTheMiddleOfTheHandshake) {
  Scene scene;
  SimulatedClient& client = scene.add(links::bad);
  scene.run_for(20ms);
  client.freeze(8s);
  EXPECT_TRUE(scene.run_until([&] { return scene.is_playing(client); }, 12s));
}

TEST(Joining, AMegabyteStateTakesUnderThreeSeconds) {
  Scene scene({.game = synthetic_game(), .default_options = "state=1048576"});
  const SimulatedClient& first = scene.add();
  ASSERT_TRUE(scene.await_play());
  for (int i = 0; i < 3; ++i) {
    EXPECT_LE(time_to_join(scene, links::typical), 3s);
    scene.clients().back()->leave();
  }
  EXPECT_EQ(first.core().stats().stalled_frames, 0U);
}

TEST(Joining, ATwoHourMatchTakesNoLongerThanANewOne) {
  Scene scene({.game = probe_game([](BackstepGame& game) { game.tick_rate = 10; })});
  scene.record().keep_records = false;
  scene.add({});
  ASSERT_TRUE(scene.await_play());
  const Impairment steady{.delay = 50ms};
  const Duration early = time_to_join(scene, steady);
  const std::uint64_t early_bytes = scene.clients().back()->wire_bytes();
  scene.clients().back()->leave();
  scene.clients().back()->crash();
  scene.run_for(2h);
  EXPECT_LE(time_to_join(scene, steady), early + 200ms);
  EXPECT_LE(scene.clients().back()->wire_bytes(), early_bytes + early_bytes / 4);
}

TEST(Joining, ASlowTransferThatMakesProgressIsNotTimedOut) {
  Scene scene({.game = synthetic_game(), .default_options = "state=262144,random=100"});
  const SimulatedClient& first = scene.add();
  ASSERT_TRUE(scene.await_play());
  EXPECT_GT(time_to_join(scene, {.delay = 30ms, .bits_per_second = 128'000}), 15s);
  EXPECT_EQ(scene.clients().back()->core().stats().reconnects, 0U);
  EXPECT_EQ(scene.host().counters().snapshots_sent, 2U);
  EXPECT_EQ(first.core().stats().stalled_frames, 0U);
}

TEST(Joining, TheLargestStateWorksAndALargerOneIsRefusedByItsLimit) {
  BackstepGame table = synthetic_game()->table();
  table.tick_rate = 10;
  Scene scene({.game = *LoadedGame::open(table), .default_options = "state=16777216,random=10"});
  EXPECT_LE(time_to_join(scene, links::good), 5s);

  table.state_capacity = [](const void*) -> std::size_t { return BACKSTEP_MAX_STATE_SIZE + 1; };
  Scene larger({.game = *LoadedGame::open(table)});
  expect_refusal(larger, larger.add(), ErrorCode::limit_exceeded, "the limit is 16777216");
}

TEST(Joining, AGamePastALimitIsRefusedByName) {
  const auto refusal = [](auto edit) {
    BackstepGame table = game_table<Probe>();
    edit(table);
    return LoadedGame::open(table).error().message;
  };
  EXPECT_EQ(refusal([](BackstepGame& game) { game.max_players = 129; }),
            "in the game's table, max_players is 129, but must be from 1 to 128");
  EXPECT_EQ(refusal([](BackstepGame& game) { game.input_size = 65; }),
            "in the game's table, input_size is 65, but must be from 1 to 64");
  EXPECT_EQ(refusal([](BackstepGame& game) { game.tick_rate = 241; }),
            "in the game's table, tick_rate is 241, but must be from 10 to 240");
  EXPECT_EQ(refusal([](BackstepGame& game) { game.save = nullptr; }),
            "the game table lacks `save`");
}

TEST(Joining, SeveralSeatsShareAConnection) {
  Scene scene;
  const SimulatedClient& single = scene.add();
  ASSERT_TRUE(scene.await_play());
  SimulatedClient& couch = scene.add(links::typical, {.options = {.seats = 4}});
  couch.set_inputs(nullptr);
  couch.before_frame = [](ClientCore& core) {
    for (std::size_t i = 0; i < 4; ++i)
      core.submit(i, serialize(Probe::Input{.move = std::int8_t(10 + i)}));
  };
  ASSERT_TRUE(scene.await_play());
  ASSERT_TRUE(couch.core().send(Seat{3}, serialize(Probe::Command{})));
  EXPECT_FALSE(couch.core().send(Seat{0}, serialize(Probe::Command{})));
  scene.run_for(1s);
  for (std::size_t seat = 1; seat <= 4; ++seat)
    EXPECT_EQ(scene.state().seats[seat].move, 9 + int(seat));
  EXPECT_EQ(scene.state().seats[3].commands, 1U);
  EXPECT_TRUE(scene.agrees(single) && scene.agrees(couch));
}

TEST(Joining, TheWidestInputsOfTheMostPlayersSpanDatagrams) {
  struct Noise final : InputSource {
    void read(Seat /*seat*/, Tick /*tick*/, MutableBytes input) override {
      for (std::uint8_t& byte : input) byte = static_cast<std::uint8_t>(random.next());
    }
    Random random;
  } noise;
  BackstepGame table = synthetic_game()->table();
  table.input_size = BACKSTEP_MAX_INPUT_SIZE;
  Scene scene({.game = *LoadedGame::open(table), .rooms = {.min_players = 128}});
  for (int i = 0; i < 32; ++i)
    scene.add(links::typical, {.options = {.seats = 4}}).set_inputs(&noise);
  ASSERT_TRUE(scene.await_play());
  scene.run_for(1s);
  EXPECT_GT(scene.record().matches[0].records.back().size(), 8000U);
  for (const auto& client : scene.clients()) {
    EXPECT_TRUE(scene.agrees(*client));
    EXPECT_LE(scene.tick() - client->confirmed(), 30);
  }
  expect_refusal(scene, scene.add(), ErrorCode::room_full, "128 players");
}

TEST(Refusals, NameWhatDiffersBetweenTheBuilds) {
  Scene scene;
  const auto with = [&](auto edit) -> const SimulatedClient& {
    return scene.add(links::good, {.game = probe_game(edit)});
  };
  expect_refusal(scene, with([](BackstepGame& game) { game.name = "chess"; }),
                 ErrorCode::incompatible,
                 "the client has the game 'chess', but the server has 'probe'");
  expect_refusal(scene, with([](BackstepGame& game) { game.version = 2; }), ErrorCode::incompatible,
                 "the client has version 2, but the server has 1");
  expect_refusal(scene, with([](BackstepGame& game) { game.result_type = type_of<Probe::Shot>(); }),
                 ErrorCode::incompatible, "`seat");
  scene.run_for(1s);
  EXPECT_EQ(scene.host().room_count(), 0U);
}

TEST(Refusals, NameABadOptionAndAnAbsentServer) {
  Scene scene({.game = synthetic_game()});
  expect_refusal(scene, scene.add(links::good, {.options = {.match_options = "state=big"}}),
                 ErrorCode::game_failed, "the option state is 'big'");
  expect_refusal(scene, scene.add({.loss = 1}, {.options = {.play = {.connect_timeout = 2s}}}),
                 ErrorCode::unreachable, "no answer from 192.0.2.1:7777");
}

TEST(Spectators, JoinAtAnyTimeAndChangeNothing) {
  const auto play = [](bool watched) {
    Scene scene;
    EXPECT_TRUE(scene.host().open_room("default", {.seed = 5}, scene.now()));
    SimulatedClient& player = scene.add({}, as_player(1));
    const Script script(
        player, [](Tick tick) { return Probe::Input{.move = std::int8_t(tick.number % 7)}; });
    scene.run_for(2s);
    if (watched) {
      SimulatedClient& watcher = scene.add(links::bad, spectator());
      watcher.corrupt(Tick{250}, 1);
      scene.run_for(4s);
      EXPECT_FALSE(watcher.core().send(Seat{0}, serialize(Probe::Command{})));
      EXPECT_EQ(watcher.core().stats().desyncs, 1U);
      EXPECT_TRUE(scene.agrees(watcher));
    }
    scene.run_for(4s);
    return scene.record().matches[0].hash_at(Tick{300}).value();
  };
  EXPECT_EQ(play(true), play(false));
}

TEST(Spectators, SeeNothingBeforeTheDelayNotEvenTheResult) {
  Scene scene({.rooms = {.spectator_delay = 20s}});
  scene.add();
  SimulatedClient& early = scene.add(links::good, spectator());
  scene.run_for(50s);
  SimulatedClient& late = scene.add(links::good, spectator());
  for (SimulatedClient* watcher : {&early, &late}) {
    watcher->after_frame = [&, watcher](ClientCore&) {
      EXPECT_GE(scene.tick() - watcher->confirmed(), 20 * 60 - 2);
    };
  }
  scene.run_for(3s);
  EXPECT_LE(scene.tick() - late.confirmed(), 21 * 60);
  early.after_frame = late.after_frame = {};

  scene.order({.order = finish});
  scene.run_for(19s);
  EXPECT_EQ(late.core().status(), ClientStatus::playing);
  scene.run_for(2s);
  EXPECT_EQ(late.core().status(), ClientStatus::finished);
  EXPECT_TRUE(scene.agrees(early) && scene.agrees(late));
}

TEST(Roster, SeatsOnlyItsPlayersAndKeepsTrustedDataApart) {
  Scene scene;
  const MatchPlan plan{.roster = {{PlayerId{1}, Seat{3}, {33}}, {PlayerId{2}, Seat{5}, {55}}}};
  ASSERT_TRUE(scene.host().open_room("default", plan, scene.now()));
  const SimulatedClient& first =
      scene.add(links::good, {.options = {.player = PlayerId{1}, .play = {.profile = {99}}}});
  expect_refusal(scene, scene.add(), ErrorCode::refused, "roster");
  scene.run_for(5s);
  EXPECT_EQ(first.core().status(), ClientStatus::waiting);
  scene.add(links::good, as_player(2));
  ASSERT_TRUE(scene.await_play());
  const Probe::State state = confirmed_state(first);
  EXPECT_EQ(state.roster_size, 2U);
  EXPECT_EQ(state.seats[3].id, PlayerId{1});
  EXPECT_EQ(state.seats[3].trusted, 33);
  EXPECT_EQ(state.seats[3].profile, 99);
  EXPECT_EQ(state.seats[5].trusted, 55);
  EXPECT_FALSE(scene.host().open_room(
      "other", {.roster = {{PlayerId{1}, Seat{3}, {}}, {PlayerId{2}, Seat{3}, {}}}}, scene.now()));
}

TEST(Roster, AMatchThatTooFewComeToIsAbandonedAndSaysSo) {
  Scene scene({.rooms = {.min_players = 2, .start_timeout = 5s}});
  const MatchPlan plan{.roster = {{PlayerId{1}, Seat{0}, {}}, {PlayerId{2}, Seat{1}, {}}}};
  ASSERT_TRUE(scene.host().open_room("default", plan, scene.now()));
  const SimulatedClient& punctual = scene.add(links::good, as_player(1));
  scene.run_for(6s);
  ASSERT_EQ(punctual.core().status(), ClientStatus::finished);
  EXPECT_EQ(punctual.core().end()->reason, EndReason::abandoned);

  expect_refusal(scene, scene.add(), ErrorCode::refused, "roster");
  scene.run_for(10s);
  EXPECT_EQ(scene.record().events_of<room_event::MatchEnded>().size(), 1U);
}

TEST(Doors, AKickedPlayerStaysOutAndSoDoesAnyoneAfterJoinsClose) {
  Scene scene;
  SimulatedClient& host = scene.add(links::good, as_player(1));
  const SimulatedClient& pest = scene.add(links::good, as_player(2));
  ASSERT_TRUE(scene.await_play());
  ASSERT_TRUE(send(host, {.order = kick, .number = Scene::seat_of(pest).index}));
  expect_refusal(scene, pest, ErrorCode::kicked, "removed");
  expect_refusal(scene, scene.add(links::good, as_player(2)), ErrorCode::kicked, "cannot return");
  expect_refusal(scene,
                 scene.add(links::good, {.options = {.spectate = true, .player = PlayerId{2}}}),
                 ErrorCode::kicked, "cannot return");
  EXPECT_EQ(scene.tally(pest).left_for, LeaveReason::kicked);

  scene.order({.order = close_joins});
  expect_refusal(scene, scene.add(), ErrorCode::refused, "no more players");
  host.crash();
  time_to_join(scene, links::good, as_player(1));
  time_to_join(scene, links::good, spectator());
}

}  // namespace
}  // namespace backstep::testing
