// What a Session adds to the client's logic: transports, offline rooms, the log, and threads.

#include <atomic>
#include <deque>
#include <fstream>
#include <map>
#include <thread>

#include <gtest/gtest.h>

#include <backstep/client.hpp>
#include <backstep/server.hpp>

#include "client-sdk/drivers/live_driver.hpp"
#include "client-sdk/drivers/session_logger.hpp"
#include "examples/catalog.hpp"
#include "tests/support/scene/scene.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using enum ClientStatus;
using Order = Probe::Order;

std::atomic<int> steps_taken = 0;

/// The probe, which counts its steps.
const BackstepGame& counted_probe() {
  static const BackstepGame table = [] {
    BackstepGame game = game_table<Probe>();
    game.step = [](void* instance, BackstepFrame* frame) {
      ++steps_taken;
      game_table<Probe>().step(instance, frame);
    };
    return game;
  }();
  return table;
}

/// A live driver and its log, under a clock that the test moves.
struct Rig {
  explicit Rig(ClientOptions options, const BackstepGame& game = counted_probe())
      : driver(game, logging(std::move(options)), entropy) {}

  ClientOptions logging(ClientOptions options) const {
    options.log = log;
    return options;
  }

  void frame() {
    if (pass_time) pass_time(frame_length);
    driver.update(now += frame_length, nullptr);
    logger.log_changes(driver);
  }

  template <class Done>
  [[nodiscard]] bool until(Done done) {
    for (const Instant end = now + 20s; !done(); frame()) {
      if (now > end) return false;
    }
    return true;
  }
  [[nodiscard]] bool reaches(ClientStatus status) {
    return until([&] { return driver.status() == status; });
  }
  [[nodiscard]] bool plays(std::int64_t ticks) {
    return until([&, goal = confirmed() + ticks] { return confirmed() >= goal; });
  }

  void order(const Probe::Command& command) {
    EXPECT_TRUE(driver.core()->send(driver.core()->seats()[0], detail::Packed(command).bytes()));
  }
  Tick confirmed() const { return ask(driver.match(), &Match::tick); }
  ClientStats stats() { return driver.core()->stats(); }
  const Probe::State& state() const {
    return *static_cast<const Probe::State*>(driver.flat_state(driver.tick()));
  }
  bool logged(const std::string& text) const { return lines.find(text) != std::string::npos; }

  std::string lines;
  Log log = [this](LogLevel level, std::string_view line) {
    lines += std::string(std::size_t(level), '!') + std::string(line) + '\n';
  };
  SeededEntropy entropy{1};
  SessionLogger logger{log};
  LiveDriver driver;
  Instant now{1h};
  Duration frame_length = 16ms;
  std::function<void(Duration)> pass_time;
};

/// Leads to a simulated server.
struct Tunnel final : Transport {
  explicit Tunnel(Simulator& to) : server(&to), address(to.fresh_address()) {
    to.on_stray = [this](const Address&, Bytes bytes) {
      arrived.emplace_back(bytes.begin(), bytes.end());
    };
  }

  void send(Bytes datagram) override { server->inject(address, datagram); }
  std::size_t receive(MutableBytes buffer) override {
    if (arrived.empty()) return 0;
    const Buffer datagram = std::move(arrived.front());
    arrived.pop_front();
    std::copy_n(datagram.begin(), std::min(datagram.size(), buffer.size()), buffer.begin());
    return datagram.size();
  }

  Simulator* server;
  Address address;
  std::deque<Buffer> arrived;
};

/// A client on the game's own transport, beside another player.
struct OwnTransport : ::testing::Test {
  void SetUp() override {
    scene.add();
    rig.pass_time = [this](Duration duration) { scene.run_for(duration); };
    ASSERT_TRUE(rig.reaches(playing) && rig.plays(60));
  }

  void load_level(Duration length, bool keep_alive) {
    for (const Instant end = rig.now + length; rig.now < end;) {
      scene.run_for(100ms);
      rig.now += 100ms;
      if (keep_alive) rig.driver.keep_alive(rig.now);
    }
  }
  bool agrees() {
    return scene.record().matches.back().hash_at(rig.confirmed()) == rig.driver.match()->hash();
  }

  static HostConfig config() {
    HostConfig config{.rooms = {.seat_grace = 5s}};
    config.admission.check_servers = false;
    return config;
  }

  Scene scene{config()};
  std::shared_ptr<Tunnel> tunnel = std::make_shared<Tunnel>(scene);
  Rig rig{{.transport = tunnel, .impairment = links::typical}};
};

TEST_F(OwnTransport, TheConnectionSurvivesThirtySecondsOfLoadingWithoutAStep) {
  const Tick before = rig.driver.tick();
  const int steps = steps_taken;
  load_level(30s, true);
  EXPECT_EQ(steps_taken, steps);
  EXPECT_EQ(rig.driver.tick(), before);
  EXPECT_TRUE(scene.record().events_of<room_event::ConnectionEnded>().empty());

  const Instant loaded = rig.now;
  ASSERT_TRUE(rig.until([&] { return rig.confirmed() > scene.tick() - 10; }));
  EXPECT_LT(rig.now - loaded, 1s);
  ASSERT_TRUE(rig.plays(60));
  const std::uint64_t late = rig.stats().late_inputs;
  ASSERT_TRUE(rig.plays(120));
  EXPECT_LE(rig.stats().late_inputs - late, 2U);
  EXPECT_EQ(rig.stats().reconnects, 0U);
  EXPECT_EQ(rig.stats().desyncs, 0U);
  EXPECT_TRUE(agrees());
}

TEST_F(OwnTransport, WithoutKeepingAliveTheSameLoadCostsTheSeat) {
  load_level(30s, false);
  EXPECT_EQ(scene.record().events_of<room_event::PlayerLeft>().size(), 1U);
}

TEST_F(OwnTransport, AnUpdateThatLoadsPastTheTimeoutIsFollowedByAReconnection) {
  rig.driver.leave();
  Rig late({.transport = std::make_shared<Tunnel>(scene)});
  late.pass_time = rig.pass_time;
  ASSERT_TRUE(late.until([&] { return !ask(late.driver.core(), &ClientCore::seats).empty(); }));
  scene.run_for(30s);
  late.now += 30s;
  ASSERT_TRUE(late.until([&] { return late.confirmed() > scene.tick() - 10; })) << late.lines;
  ASSERT_TRUE(late.plays(90));
  EXPECT_EQ(late.stats().reconnects, 1U);
  EXPECT_TRUE(late.state().seats[late.driver.core()->seats()[0].index].seated);
}

TEST_F(OwnTransport, DropsJunkAndWhatDoesNotFit) {
  const std::uint64_t dropped = rig.stats().datagrams_dropped;
  rig.driver.set_impairment({});
  tunnel->arrived.assign({Buffer(5000, 4), Buffer(40, 4)});
  ASSERT_TRUE(rig.plays(30));
  EXPECT_EQ(rig.stats().datagrams_dropped - dropped, 2U);
  EXPECT_TRUE(agrees());
}

TEST_F(OwnTransport, TellsOfATransportThatLeadsNowhere) {
  scene.on_stray = {};
  rig.frame_length = 200ms;
  for (int i = 0; i < 500; ++i) rig.frame();
  EXPECT_TRUE(rig.logged("\n!reconnecting at tick")) << rig.lines;
  EXPECT_TRUE(rig.logged("\n!!closed at tick")) << rig.lines;
  EXPECT_TRUE(rig.logged("the other end of the transport")) << rig.lines;
}

TEST(Offline, CouchPlayersAndBotsStartTogetherAndMissNoInputAtAnyFrameRate) {
  for (const Duration frame_length : {4ms, 16ms, 33ms, 100ms}) {
    Rig rig({.offline = Offline{.bots = 3}, .seats = 2});
    rig.frame_length = frame_length;
    ASSERT_TRUE(rig.reaches(playing) && rig.plays(1)) << rig.lines;
    EXPECT_TRUE(std::ranges::equal(rig.driver.core()->seats(), std::array{Seat{0}, Seat{1}}));
    for (std::size_t seat = 0; seat < 6; ++seat) {
      EXPECT_EQ(rig.state().seats[seat].seated, seat < 5);
    }

    rig.driver.core()->submit(1, detail::Packed(Probe::Input{.move = 7}).bytes());
    ASSERT_TRUE(rig.plays(300));
    EXPECT_EQ(rig.state().seats[0].move, 0);
    EXPECT_EQ(rig.state().seats[1].move, 7);
    for (std::size_t seat = 0; seat < 5; ++seat) {
      EXPECT_EQ(rig.state().seats[seat].presses > 0, seat >= 2);
      EXPECT_EQ(rig.state().seats[seat].missing, 0U) << frame_length.count();
    }
    EXPECT_EQ(rig.stats().stalled_frames, 0U);
  }
}

TEST(Offline, TheMatchWaitsThroughALongPause) {
  Rig rig({.offline = Offline{.bots = 1}});
  ASSERT_TRUE(rig.reaches(playing) && rig.plays(30));
  const Tick before = rig.driver.tick();
  rig.now += 1h;
  rig.frame();
  EXPECT_LE(rig.driver.tick() - before, 16);
  ASSERT_TRUE(rig.plays(60));
  EXPECT_EQ(rig.stats().late_inputs + rig.stats().reconnects, 0U);
}

TEST(Offline, HoldsFinishesAndPlaysARematchWithTheSameBots) {
  Rig rig({.offline = Offline{.bots = 2, .seed = 77}});
  ASSERT_TRUE(rig.reaches(playing) && rig.plays(10));
  EXPECT_EQ(rig.state().notes, 77U);
  rig.order({.order = Order::pause});
  ASSERT_TRUE(rig.reaches(held));
  rig.order({.order = Order::resume});
  ASSERT_TRUE(rig.reaches(playing));
  for (const std::uint32_t number : {5, 6}) {
    rig.order({.order = Order::finish, .number = number});
    ASSERT_TRUE(rig.reaches(finished));
    EXPECT_EQ(deserialize<Probe::Result>(rig.driver.match_end()->result)->number, number);
    rig.driver.rematch();
    ASSERT_TRUE(rig.reaches(playing) && rig.plays(10)) << rig.lines;
    EXPECT_TRUE(rig.state().seats[2].seated);
  }
}

TEST(Offline, ASpectatorWatchesBotsPlayTwoMatches) {
  Rig rig({.offline = Offline{.bots = 3}, .match_options = "seconds=1", .spectate = true},
          *find_example("arena"));
  ASSERT_TRUE(rig.reaches(finished));
  const std::uint64_t digest = rig.driver.match_end()->digest;
  rig.driver.rematch();
  ASSERT_TRUE(rig.reaches(playing) && rig.reaches(finished));
  EXPECT_NE(rig.driver.match_end()->digest, digest);
}

TEST(Offline, FillsTheSeatsThatTheGameNeedsEvenWithoutABot) {
  BackstepGame game = game_table<Probe>();
  game.min_players = 3;
  game.bot = nullptr;
  Rig rig({.offline = Offline{}}, game);
  ASSERT_TRUE(rig.reaches(playing) && rig.plays(5));
  EXPECT_TRUE(rig.state().seats[2].seated);
  EXPECT_TRUE(rig.logged("!the game has no `bot`"));
}

TEST(Offline, GoesOnFromASavedGame) {
  const ScratchFolder folder;
  Rig first({.offline = Offline{.seed = 9}});
  ASSERT_TRUE(first.reaches(playing) && first.plays(100));
  const Buffer saved = first.driver.saved_game();
  std::ofstream(folder / "saved", std::ios::binary) << std::string(saved.begin(), saved.end());

  Rig second({.offline = Offline{.saved_game = folder / "saved"}});
  ASSERT_TRUE(second.reaches(playing));
  EXPECT_EQ(second.confirmed(), first.confirmed());
  ASSERT_TRUE(second.plays(5));
  EXPECT_EQ(second.state().notes, 9U);
  EXPECT_EQ(second.state().seats[0].joins, 2U);
}

TEST(Offline, LogsADesyncItsFieldAndItsRepair) {
  Rig rig({.offline = Offline{.bots = 1}, .impairment = links::typical});
  rig.driver.corrupt(Tick{30}, 3);
  ASSERT_TRUE(
      rig.until([&] { return rig.logged("!the room found a transient desync at tick 30"); }));
  EXPECT_TRUE(rig.logged(rig.driver.corruption()->field + " is "));
  EXPECT_TRUE(rig.lines.starts_with("connecting\n"));
  EXPECT_TRUE(rig.logged("\n!desync found") && rig.logged("\nrepaired by a rollback")) << rig.lines;
  EXPECT_GT(rig.stats().round_trip, 90ms);
}

TEST(Offline, SaysWhyItCannotPlay) {
  const auto error_of = [](ClientOptions options, const BackstepGame& game = counted_probe()) {
    Rig rig(std::move(options), game);
    return rig.reaches(closed) ? rig.driver.error()->message : "";
  };
  const std::pair<std::string, const char*> refusals[] = {
      {error_of({}), "`offline`"},
      {error_of({.server = "127.0.0.1:1", .offline = Offline{}}), "takes no `server`"},
      {error_of({.offline = Offline{.bots = UINT32_MAX}}), "has room for 16"},
      {error_of({.offline = Offline{.saved_game = "lost.replay"}}), "lost.replay: "},
      {error_of({.offline = Offline{}, .seats = 5}), "seat"},
      {error_of({.offline = Offline{}}, *find_example("ported")), "globals"},
      {error_of({.offline = Offline{}, .match_options = "seconds=0"}, *find_example("arena")),
       "seconds"}};
  for (const auto& [message, cause] : refusals) {
    EXPECT_NE(message.find(cause), std::string::npos) << cause << " in: " << message;
  }
}

TEST(Corrections, ARevisionHoldsTheShownTickBeforeAndAfterAndEasingHidesTheJump) {
  Rig rig({.offline = Offline{.bots = 3}, .impairment = links::bad});
  ASSERT_TRUE(rig.reaches(playing) && rig.plays(30));
  const auto same = [](const Probe::State& state, Bytes flat) {
    const auto& other = *reinterpret_cast<const Probe::State*>(flat.data());
    return std::ranges::equal(detail::Packed(state).bytes(), detail::Packed(other).bytes());
  };
  const auto x_in = [](const void* flat) {
    return float(static_cast<const Probe::State*>(flat)->seats[1].position.x.raw()) / 0x1p32F;
  };
  Easing easing;
  int moved = 0;
  for (int frame = 0; frame < 600; ++frame) {
    const Probe::State shown = rig.state();
    const Tick shown_tick = rig.driver.tick();
    const float drawn = easing.apply(x_in(&shown));
    rig.frame();
    const std::optional<RawRevision> revision = rig.driver.core()->revision();
    ASSERT_EQ(revision.has_value(), rig.driver.correction().rollback_depth > 0);
    if (revision) {
      ASSERT_EQ(revision->tick, shown_tick);
      ASSERT_TRUE(same(shown, revision->before));
      const auto* now = static_cast<const Probe::State*>(rig.driver.flat_state(shown_tick));
      ASSERT_TRUE(same(*now, revision->after));
      easing.correct(x_in(revision->before.data()), x_in(revision->after.data()));
      EXPECT_NEAR(easing.apply(x_in(now)), drawn, 0.01);
      moved += x_in(now) != x_in(&shown) ? 1 : 0;
    }
    easing.advance(rig.frame_length);
  }
  EXPECT_GT(moved, 10);
}

TEST(Corrections, ManyEventsThatARollbackMovesAndReordersEachFireOnce) {
  constexpr std::uint32_t keys = 500;
  EventTracker events;
  for (const std::int64_t tick : {1, 6}) {
    for (std::uint32_t key = 0; key < keys; ++key) events.emit(Tick{tick}, {key % 2, key / 2});
  }
  ASSERT_EQ(events.news().size(), 2 * keys);
  events.begin_update();
  events.retract();
  // Ticks are confirmed between the steps, and the event with the first key does not come again.
  for (const std::int64_t tick : {2, 7}) {
    for (std::uint32_t key = keys - 1; key > 0; --key) events.emit(Tick{tick}, {key % 2, key / 2});
    events.confirm(Tick{tick + 2}, false);
  }
  const auto count = [&](EventStage stage) {
    return std::ranges::count(events.news(), stage, &RawEvent::stage);
  };
  EXPECT_EQ(count(EventStage::fired), 0);
  EXPECT_EQ(count(EventStage::confirmed), 2 * (keys - 1));
  EXPECT_EQ(count(EventStage::cancelled), 2);
}

TEST(Corrections, AnErrorHalvesInItsHalfLifeAtAnyFrameRate) {
  for (const int frames : {1, 4, 50}) {
    Easing easing(100ms);
    easing.correct(18, 10);
    for (int i = 0; i < frames; ++i) easing.advance(200ms / frames);
    EXPECT_NEAR(easing.apply(10), 12, 1e-4);
    easing.snap();
    EXPECT_EQ(easing.apply(10), 10);
  }
}

TEST(Joining, CatchingUpWithALargeStateKeepsToTheBudgetFromTheFirstUpdate) {
  Simulator simulator(
      {.game = *LoadedGame::open(*find_example("synthetic")), .default_options = "state=2000000"},
      1);
  simulator.add_client();
  simulator.run_for(500ms);
  SimulatedClient& late =
      simulator.add_client({.options = {.impairment = {.delay = 20ms, .bits_per_second = 8'000'000},
                                        .play = {.resimulation_budget = 4ms}},
                            .step_time = 200us});
  std::int64_t most_steps = 0;
  late.after_frame = [&](const ClientCore& core) {
    most_steps = std::max(most_steps, core.steps_in_last_update());
  };
  ASSERT_TRUE(simulator.run_until([&] { return late.core().stats().inputs > 0; }, 10s));
  EXPECT_GT(most_steps, 10);
  EXPECT_LE(most_steps, 40);  // A budget's worth confirmed, and one predicted.
}

TEST(Threads, KeepAliveTalksFromAnotherThreadAndNeverCallsTheGame) {
  const ScratchFolder folder;
  Expected<Server> server = Server::start(
      game_table<Probe>(),
      {.listen = "127.0.0.1:0", .data_dir = folder.path(), .drain_time = {}, .log = [](auto) {}});
  ASSERT_TRUE(server) << server.error().message;
  const auto own_thread = [own = std::this_thread::get_id()] {
    EXPECT_EQ(std::this_thread::get_id(), own);
  };
  Session session(counted_probe(), {.server = server->address(),
                                    .log = [&](auto, auto) { own_thread(); },
                                    .play = {.connect_timeout = patience,
                                             .on_confirmed = [&](auto&) { own_thread(); }}});
  const std::jthread keeper([&session](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(200us)) session.keep_alive();
  });
  const auto await = [&](bool updating, auto done) {
    const Instant end = std::chrono::steady_clock::now() + patience;
    for (; !done() && std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(1ms)) {
      if (updating) session.update();
    }
    return done();
  };
  ASSERT_TRUE(await(true, [&] { return session.confirmed_tick() > Tick{5}; }));

  const ClientStats before = session.stats();
  const Tick tick = session.tick();
  const int steps = steps_taken;
  ASSERT_TRUE(await(false, [&] {
    const ClientStats now = session.stats();
    return now.datagrams_sent > before.datagrams_sent + 3 &&
           now.datagrams_received > before.datagrams_received + 15;
  }));
  EXPECT_EQ(steps_taken, steps);
  EXPECT_EQ(session.tick(), tick);

  ASSERT_TRUE(await(true, [&] { return session.confirmed_tick() > tick + 20; }));
  EXPECT_EQ(session.stats().desyncs, 0U);
}

}  // namespace
}  // namespace backstep::testing
