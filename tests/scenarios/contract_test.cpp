// Commands, events, holds and the end of a match, as a game sees them.

#include <algorithm>

#include <gtest/gtest.h>

#include "tests/support/scene/scene.hpp"
#include "tools/harness/heap/heap.hpp"

namespace backstep::testing {
namespace {

using enum Probe::Order;
using enum EventStage;
using Stages = std::vector<EventStage>;

/// Keeps all that a client's updates have reported.
struct Diary {
  explicit Diary(SimulatedClient& client) {
    client.after_frame = [this](ClientCore& core) {
      events.insert(events.end(), core.events().begin(), core.events().end());
      receipts.insert(receipts.end(), core.receipts().begin(), core.receipts().end());
    };
  }

  [[nodiscard]] Stages stages() const {
    Stages all(events.size());
    std::ranges::transform(events, all.begin(), &RawEvent::stage);
    return all;
  }

  std::vector<RawEvent> events;
  std::vector<Receipt> receipts;
};

/// Two players far enough apart that each predicts the other for a dozen ticks.
struct Duo {
  using Play = std::function<Probe::Input(Tick)>;

  static HostConfig for_two(HostConfig config) {
    config.rooms.min_players = 2;
    return config;
  }

  Duo(Play ours, Play theirs, HostConfig config = {})
      : scene(for_two(std::move(config))),
        us(scene.add({.delay = 100ms}, {.options = {.play = {.input_delay = 0}}})),
        them(scene.add({.delay = 20ms})),
        our_script(us, std::move(ours)),
        their_script(them, std::move(theirs)),
        diary(us) {}

  Scene scene;
  SimulatedClient& us;
  SimulatedClient& them;
  Script our_script;
  Script their_script;
  Diary diary;
};

Probe::Input rest(Tick /*tick*/) { return {}; }
Probe::Input fire_at_100(Tick tick) { return {.fire = tick == Tick{100}}; }

TEST(Events, OneThatIsPredictedRightlyFiresOnceAndAtOnce) {
  Duo duo(fire_at_100,
          [](Tick tick) { return Probe::Input{.move = std::int8_t(tick.number % 5)}; });
  duo.scene.run_for(4s);
  ASSERT_EQ(duo.diary.stages(), (Stages{fired, confirmed}));
  EXPECT_EQ(duo.diary.events[0].tick, Tick{100});
  EXPECT_EQ(duo.diary.events[0].age, 0);
  EXPECT_GT(duo.us.core().stats().rollbacks, 100U);
}

TEST(Events, OneThatAppearsInAResimulationFiresOnceWithItsAge) {
  Duo duo(rest, fire_at_100);
  duo.scene.run_for(4s);
  ASSERT_EQ(duo.diary.stages(), (Stages{fired, confirmed}));
  EXPECT_NEAR(double(duo.diary.events[0].age), 12, 2);
  EXPECT_EQ(std::get<Probe::Shot>(*deserialize<Probe::Event>(duo.diary.events[0].payload())).seat,
            Scene::seat_of(duo.them));
}

TEST(Events, OneThatVanishesIsCancelledOnce) {
  Duo duo(fire_at_100, [](Tick tick) {
    return Probe::Input{.move = tick >= Tick{98} ? Probe::shield : std::int8_t{0}};
  });
  duo.scene.run_for(4s);
  EXPECT_EQ(duo.diary.stages(), (Stages{fired, cancelled}));
}

TEST(Events, OneThatARollbackMovesByATickDoesNotFireAgain) {
  EventTracker tracker;
  const BackstepEvent hit{.key = 7};
  tracker.emit(Tick{10}, hit);
  tracker.retract();
  tracker.confirm(Tick{10}, false);
  tracker.emit(Tick{11}, hit);
  tracker.confirm(Tick{11}, false);
  ASSERT_EQ(tracker.news().size(), 2U);
  EXPECT_EQ(tracker.news()[1].stage, confirmed);
  EXPECT_EQ(tracker.news()[1].tick, Tick{11});
}

TEST(Commands, AreShownBeforeTheyLandButAConfirmedOnlyEventWaits) {
  Duo duo(rest, rest);
  duo.scene.run_for(3s);
  const std::uint64_t rollbacks = duo.us.core().stats().rollbacks;
  const CommandId id = *send(duo.us, {.number = 5});
  duo.scene.run_for(40ms);
  EXPECT_EQ(shown_state(duo.us).seats[Scene::seat_of(duo.us).index].commands, 1U);
  EXPECT_EQ(duo.scene.tally(duo.us).commands, 0U);
  EXPECT_TRUE(duo.diary.events.empty());

  duo.scene.run_for(1s);
  ASSERT_EQ(duo.diary.stages(), (Stages{fired, confirmed}));
  ASSERT_EQ(duo.diary.receipts.size(), 1U);
  EXPECT_EQ(duo.diary.receipts[0].command, id);
  EXPECT_TRUE(duo.diary.receipts[0].landed);
  EXPECT_EQ(duo.diary.receipts[0].tick, duo.diary.events[0].tick);
  EXPECT_EQ(duo.us.core().stats().rollbacks, rollbacks);
}

TEST(Commands, HundredsInOneTickLandInOrderAndDisconnectNobody) {
  Scene scene({.rooms = {.min_players = 8}});
  for (int i = 0; i < 8; ++i) scene.add(links::bad);
  ASSERT_TRUE(scene.await_play());
  for (const auto& client : scene.clients()) {
    for (std::uint32_t number = 0; number < 500; ++number)
      ASSERT_TRUE(send(*client, {.number = number}));
  }
  scene.run_for(10s);
  std::array<std::uint32_t, 8> next{};
  run_offline(*probe_game(), scene.record().matches[0], [&](Tick, const TickMessages& messages) {
    for (const BackstepCommand& command : messages.commands) {
      EXPECT_EQ(deserialize<Probe::Command>(to_bytes(command.payload))->number,
                next.at(command.seat)++);
    }
  });
  EXPECT_EQ(std::ranges::count(next, 500), 8);
  for (const auto& client : scene.clients())
    EXPECT_TRUE(scene.is_playing(*client) && scene.agrees(*client));
}

TEST(Commands, OfAHighSeatLandThoughLowSeatsCouldFillEveryTick) {
  Scene scene({.rooms = {.min_players = 12, .command_bytes_per_second = 1 << 20}});
  for (int i = 0; i < 12; ++i) scene.add({});
  ASSERT_TRUE(scene.await_play());
  Probe::Command heavy;
  heavy.ballast.resize(3000);
  while (scene.tick() < Tick{120}) {
    for (const auto& client : scene.clients()) {
      while (send(*client, heavy)) continue;
    }
    scene.run_for(10ms);
  }
  const Probe::State state = scene.state();
  const auto [fewest, most] =
      std::ranges::minmax(std::span(state.seats).first(12), {}, &Probe::Tally::commands);
  EXPECT_GT(fewest.commands, most.commands / 2);
  run_offline(*probe_game(), scene.record().matches[0], [](Tick, const TickMessages& messages) {
    EXPECT_TRUE(std::ranges::is_sorted(messages.commands, {}, &BackstepCommand::seat));
  });
}

TEST(Commands, PastTheBudgetWaitAndPastALimitAreRefusedByName) {
  Scene scene({.rooms = {.command_bytes_per_second = 6'100}});
  SimulatedClient& client = scene.add();
  ASSERT_TRUE(scene.await_play());
  Probe::Command heavy;
  heavy.ballast.resize(3000);
  std::uint32_t accepted = 0;
  while (send(client, heavy)) ++accepted;
  EXPECT_EQ(accepted, 21U);
  EXPECT_NE(send(client, heavy).error().message.find("65536 bytes"), std::string::npos);
  EXPECT_EQ(client.core().send(Seat{0}, Buffer(4097)).error().message,
            "a command is limited to 4096 bytes");
  scene.run_for(3s);
  EXPECT_NEAR(scene.tally(client).commands, 7.5, 1);
  scene.run_for(8s);
  EXPECT_EQ(scene.tally(client).commands, accepted);
  EXPECT_TRUE(send(client, heavy));
}

TEST(Commands, AllThatAreAcceptedLandHoweverSmallAndMany) {
  Scene scene;
  SimulatedClient& couch = scene.add(links::good, {.options = {.seats = 4}});
  ASSERT_TRUE(scene.await_play());
  const Diary diary(couch);
  std::size_t accepted = 0;
  for (const Seat seat : couch.core().seats()) {
    while (couch.core().send(seat, Buffer{1})) ++accepted;
  }
  scene.run_for(15s);
  EXPECT_GT(accepted, 29'000U);
  EXPECT_EQ(std::size_t(std::ranges::count(diary.receipts, true, &Receipt::landed)), accepted);
  EXPECT_TRUE(scene.is_playing(couch));
}

TEST(Events, OneThatOnlyAWrongStateEmitsIsCancelled) {
  const GameHandle faulty = probe_game([](BackstepGame& game) {
    game.step = [](void* instance, BackstepFrame* frame) {
      game_table<Probe>().step(instance, frame);
      if (frame->tick != 100) return;
      const BackstepEvent phantom{.key = 9};
      frame->emit(frame, &phantom);
      ++static_cast<Probe::State*>(game_table<Probe>().flat_state(instance))->notes;
    };
  });
  Scene scene;
  SimulatedClient& odd = scene.add(links::typical, {.game = faulty});
  const Script script(odd, rest);
  const Diary diary(odd);
  scene.run_for(4s);
  EXPECT_EQ(odd.core().stats().repaired_by_snapshot, 1U);
  EXPECT_EQ(diary.stages(), (Stages{fired, cancelled}));
}

TEST(Commands, ThatAreMalformedAreSkippedAlikeEverywhere) {
  Scene scene;
  SimulatedClient& client = scene.add();
  ASSERT_TRUE(scene.await_play());
  ASSERT_TRUE(client.core().send(Seat{0}, Buffer(3, 0xff)));
  scene.order({});
  scene.run_for(1s);
  EXPECT_EQ(confirmed_state(client).seats[0].commands, 0U);
  EXPECT_EQ(confirmed_state(client).server_commands, 1U);
  EXPECT_TRUE(scene.agrees(client));
}

TEST(Holds, StopTicksButNotMessages) {
  for (const std::uint32_t flags : {0, int{BACKSTEP_GAME_LOCKSTEP}}) {
    Duo duo(rest, rest, {.game = probe_game([=](BackstepGame& game) { game.flags = flags; })});
    Scene& scene = duo.scene;
    scene.run_for(2s);
    ASSERT_TRUE(send(duo.them, {.order = pause}));
    scene.run_for(1s);
    const Tick paused = scene.tick();
    scene.run_for(30s);
    EXPECT_EQ(scene.tick(), paused);
    EXPECT_EQ(shown_tick(duo.us), paused);
    EXPECT_EQ(duo.us.core().status(), ClientStatus::held);

    ASSERT_TRUE(send(duo.us, {}));
    const SimulatedClient& newcomer = scene.add();
    scene.run_for(2s);
    EXPECT_EQ(scene.tick(), paused + 2);
    EXPECT_EQ(newcomer.core().status(), ClientStatus::held);
    EXPECT_EQ(confirmed_state(duo.them).seats[Scene::seat_of(duo.us).index].commands, 1U);

    ASSERT_TRUE(send(duo.us, {.order = resume}));
    scene.run_for(3s);
    EXPECT_NEAR(double(scene.tick() - paused), 150, 15);
    EXPECT_EQ(scene.host().counters().late_inputs, 0U);
    EXPECT_EQ(scene.host().counters().drops[DropReason::violation], 0U);
    for (const auto& client : scene.clients()) {
      EXPECT_TRUE(scene.is_playing(*client) && scene.agrees(*client));
      EXPECT_EQ(client->core().stats().stalled_frames, 0U) << flags;
    }
  }
}

TEST(Holds, EndByThemselvesAfterTheirTimeout) {
  Duo duo(rest, rest);
  duo.scene.run_for(2s);
  duo.scene.order({.order = nap, .number = 3000});
  duo.scene.run_for(2900ms);
  EXPECT_EQ(duo.us.core().status(), ClientStatus::held);
  duo.scene.run_for(1s);
  EXPECT_TRUE(duo.scene.is_playing(duo.us));
}

TEST(Ending, GivesEveryoneTheResultAndARematchKeepsTheConnections) {
  Duo duo(rest, rest);
  Scene& scene = duo.scene;
  const SimulatedClient& watcher = scene.add(links::good, {.options = {.spectate = true}});
  scene.run_for(2s);
  const Seat seat = Scene::seat_of(duo.us);
  scene.order({.order = finish, .number = 42});
  ASSERT_TRUE(send(duo.us, {}));
  scene.run_for(1s);
  for (const auto& client : scene.clients()) {
    ASSERT_EQ(client->core().status(), ClientStatus::finished);
    EXPECT_EQ(deserialize<Probe::Result>(client->core().end()->result)->number, 42U);
    EXPECT_EQ(shown_tick(*client), scene.tick());
  }
  ASSERT_EQ(duo.diary.receipts.size(), 1U);
  EXPECT_FALSE(duo.diary.receipts[0].landed);

  duo.us.core().rematch();
  scene.run_for(2s);
  EXPECT_EQ(duo.us.core().status(), ClientStatus::finished);
  EXPECT_EQ(duo.them.core().status(), ClientStatus::finished);
  duo.them.core().rematch();
  ASSERT_TRUE(scene.await_play());
  EXPECT_EQ(scene.record().matches.size(), 2U);
  EXPECT_EQ(Scene::seat_of(duo.us), seat);
  EXPECT_EQ(watcher.core().match()->id, scene.record().matches[1].setup.id);
  for (const auto& client : scene.clients()) {
    EXPECT_TRUE(scene.agrees(*client));
    EXPECT_EQ(client->core().stats().reconnects, 0U);
  }
}

TEST(Ending, IsSeenByAPlayerWhoWasCutOffAtTheTime) {
  Duo duo(rest, rest);
  duo.scene.run_for(2s);
  duo.us.cut_link(15s);
  duo.scene.run_for(14s);
  duo.scene.order({.order = finish});
  duo.scene.run_for(4s);
  EXPECT_EQ(duo.us.core().status(), ClientStatus::finished);
  EXPECT_TRUE(duo.scene.agrees(duo.us));
}

TEST(Ending, IsSeenByAPlayerWhoRestartsAfterTheOthersHaveMovedOn) {
  Scene scene;
  const ClientSpec absent{.options = {.player = PlayerId{7}}};
  SimulatedClient& eager = scene.add();
  SimulatedClient& before = scene.add(links::good, absent);
  ASSERT_TRUE(scene.await_play());
  before.crash();
  scene.order({.order = finish, .number = 42});
  scene.run_for(1s);
  eager.core().rematch();
  scene.run_for(15s);
  SimulatedClient& after = scene.add(links::good, absent);
  scene.run_for(1s);
  ASSERT_EQ(after.core().status(), ClientStatus::finished);
  EXPECT_EQ(deserialize<Probe::Result>(after.core().end()->result)->number, 42U);
  after.core().rematch();
  EXPECT_TRUE(scene.await_play(2s));
  EXPECT_EQ(scene.record().matches.size(), 2U);
}

TEST(Ending, ByTheOperatorIsToldEvenToAClientThatIsLoadingALevel) {
  Duo duo(rest, rest);
  duo.scene.run_for(2s);
  duo.us.freeze(3s);
  duo.scene.room().stop(duo.scene.now());
  for (int i = 0; i < 40; ++i) {
    duo.us.keep_alive();
    duo.scene.run_for(100ms);
  }
  for (const auto& client : duo.scene.clients()) {
    ASSERT_EQ(client->core().status(), ClientStatus::finished);
    EXPECT_EQ(client->core().end()->reason, EndReason::stopped);
    EXPECT_TRUE(duo.scene.agrees(*client));
  }
  EXPECT_EQ(duo.scene.host().room_count(), 0U);
}

TEST(Ending, KeepsARoomInPlayUntilADelayedSpectatorHasSeenIt) {
  Duo duo(rest, rest, {.rooms = {.spectator_delay = 3s}});
  duo.scene.add(links::good, {.options = {.spectate = true}});
  duo.scene.run_for(2s);
  duo.scene.order({.order = finish});
  duo.scene.run_for(2s);
  EXPECT_TRUE(duo.scene.room().membership().in_play());
  duo.scene.run_for(2s);
  EXPECT_FALSE(duo.scene.room().membership().in_play());
}

TEST(Ending, AGameThatThrowsEndsItsOwnRoomOnly) {
  Scene scene;
  const SimulatedClient& victim = scene.add();
  const SimulatedClient& bystander = scene.add(links::good, {.options = {.room = "other"}});
  ASSERT_TRUE(scene.await_play());
  scene.order({.order = fail});
  scene.run_for(1s);
  EXPECT_EQ(victim.core().error()->code, ErrorCode::game_failed);
  EXPECT_EQ(scene.record().events_of<room_event::MatchEnded>().at(0).failure,
            "the game's step threw: as ordered");
  EXPECT_TRUE(scene.is_playing(bystander));
  EXPECT_EQ(scene.host().room_count(), 1U);
}

TEST(Ending, AGameThatThrowsOverAnInputEndsItsOwnRoomOnly) {
  static bool throws = false;
  const auto in_check = [](BackstepGame& table) {
    table.check_input = [](std::uint8_t* /*input*/) {
      if (std::exchange(throws, false)) throw std::out_of_range("no such weapon");
    };
  };
  const auto in_predict = [&](BackstepGame& table) {
    in_check(table);
    table.predict_input = std::exchange(table.check_input, nullptr);
  };
  for (const GameHandle& game : {probe_game(in_check), probe_game(in_predict)}) {
    Scene scene({.game = game});
    for (const char* room : {"default", "other"}) {
      scene.add(links::good, {.options = {.room = room}, .game = probe_game()});
    }
    ASSERT_TRUE(scene.await_play());
    throws = true;
    scene.run_for(1s);
    EXPECT_EQ(scene.record().events_of<room_event::MatchEnded>().at(0).failure,
              "the game's check, predict or merge threw: no such weapon");
    EXPECT_EQ(std::ranges::count_if(scene.clients(),
                                    [](const auto& client) {
                                      return client->core().error() &&
                                             client->core().error()->code == ErrorCode::game_failed;
                                    }),
              1);
    EXPECT_EQ(scene.host().room_count(), 1U);
  }
}

TEST(Ending, AClientWhoseGameThrowsOverAnInputClosesWithTheCause) {
  using Edit = void (*)(BackstepGame&);
  for (const Edit edit : std::initializer_list<Edit>{
           [](BackstepGame& table) {
             table.check_input = [](std::uint8_t*) { throw std::out_of_range("oops"); };
           },
           [](BackstepGame& table) {
             table.predict_input = [](std::uint8_t*) { throw std::out_of_range("oops"); };
           },
           [](BackstepGame& table) {
             table.bot = [](const void*, BackstepBot*) { throw std::out_of_range("oops"); };
           }}) {
    Scene scene;
    const SimulatedClient& client = scene.add(links::good, {.game = probe_game(edit)});
    scene.run_for(3s);
    EXPECT_EQ(client.core().error()->code, ErrorCode::game_failed);
    EXPECT_TRUE(client.core().error()->message.ends_with(" threw: oops"));
  }
}

TEST(LightPrediction, SkipsWorkOnlyOnPredictedTicks) {
  Duo duo(rest, rest, {.game = probe_game([](BackstepGame& game) {
                         game.flags = BACKSTEP_GAME_LIGHT_PREDICTION;
                       })});
  duo.scene.run_for(3s);
  EXPECT_GT(duo.us.core().stats().prediction, 5);
  EXPECT_EQ(shown_state(duo.us).full_steps, duo.us.confirmed().number);
  EXPECT_EQ(duo.us.core().stats().desyncs, 0U);
  EXPECT_TRUE(duo.scene.agrees(duo.us));
}

TEST(Memory, ASteadyTickAllocatesNothingOnEitherSide) {
  for (const GameHandle& game : {probe_game(), synthetic_game()}) {
    Scene scene({.game = game});
    scene.record().keep_records = false;
    for (int i = 0; i < 8; ++i) scene.add(links::typical);
    scene.run_for(30s);
    scene.record().matches[0].hashes.reserve(10'000);
    const std::uint64_t before = heap_allocations();
    scene.run_for(60s);
    EXPECT_EQ(heap_allocations() - before, 0U) << game->identity().name;
    EXPECT_GT(scene.clients()[0]->core().stats().rollbacks, 1000U);
  }
}

}  // namespace
}  // namespace backstep::testing
