// Clients that break the rules, and datagrams that no client sent.

#include <gtest/gtest.h>

#include "sim/match/input_delta.hpp"
#include "tests/support/scene/correspondent.hpp"
#include "tests/support/scene/scene.hpp"

namespace backstep::testing {
namespace {

/// A player with a genuine token, who says whatever a test tells it to.
class Rogue final : private DatagramSink {
 public:
  explicit Rogue(Scene& scene, bool spectate = false, Redial claimed = {})
      : scene_(&scene), address_(scene.fresh_address()) {
    scene.on_stray = [this](const Address&, Bytes bytes) {
      arrived_.emplace_back(bytes.begin(), bytes.end());
    };
    const Destination to =
        *make_destination({.spectate = spectate}, {Simulator::server_address}, entropy_);
    dialer_.emplace(to.token, to.servers.front(), entropy_, scene.now(), claimed);
    while (!connection_) run_for(1ms);
    post(message::Hello{.game = probe_game()->identity()});
    while (!welcome_) run_for(1ms);
    post(message::Ready{welcome_->generation});
    run_for(1200ms);
  }

  [[nodiscard]] Seat seat() const { return welcome_->seats.at(0).seat; }
  [[nodiscard]] std::uint32_t generation() const { return welcome_->generation; }
  [[nodiscard]] std::uint32_t schedules() const { return schedules_; }
  bool take_state_request() { return std::exchange(state_requested_, false); }
  Connection& connection() { return *connection_; }
  void post(const Message& message) { connection_->send(Lane::control, encode(message)); }

  void send_packet(Bytes packet) { connection_->send_unreliable(packet, scene_->now(), *this); }

  void send_input(Tick tick, const Probe::Input& input,
                  std::optional<ClientHeader::Status> status = {}) {
    InputSender sender(max_serialized_size<Probe::Input>, 1);
    sender.add(tick, serialize(input));
    std::array<std::uint8_t, max_unreliable_size> packet{};
    BitWriter out(packet);
    write_header(
        out, ClientHeader{.generation = generation(), .schedule = schedules_, .status = status});
    sender.advance_window();
    sender.write_window(out);
    send_packet(out.finish());
  }

  void run_for(Duration duration) {
    for (const Instant end = scene_->now() + duration; scene_->now() < end; scene_->run_for(1ms)) {
      for (Buffer& datagram : std::exchange(arrived_, {})) hear(datagram);
      connection_ ? connection_->flush(scene_->now(), *this) : dialer_->flush(scene_->now(), *this);
    }
  }

  int deliveries = 0;

 private:
  void send(const Address& /*to*/, Bytes datagram) override { scene_->inject(address_, datagram); }

  void hear(MutableBytes datagram) {
    if (!connection_) {
      connection_ = dialer_->receive(Simulator::server_address, datagram, scene_->now());
      return;
    }
    connection_->receive(Simulator::server_address, datagram, scene_->now());
    while (const std::optional<Buffer> bytes = connection_->next_message()) {
      const Message message = decode_message(*bytes).value();
      if (const auto* welcome = std::get_if<message::Welcome>(&message)) welcome_ = *welcome;
      if (const auto* request = std::get_if<message::StateRequest>(&message))
        state_requested_ |= request->tick.has_value();
      deliveries += std::holds_alternative<message::Delivery>(message) ? 1 : 0;
      schedules_ += std::holds_alternative<message::Schedule>(message) ? 1 : 0;
    }
  }

  Scene* scene_;
  Address address_;
  SeededEntropy entropy_{99};
  std::vector<Buffer> arrived_;
  std::optional<Dialer> dialer_;
  std::optional<Connection> connection_;
  std::optional<message::Welcome> welcome_;
  std::uint32_t schedules_ = 0;
  bool state_requested_ = false;
};

struct Cheating : ::testing::Test {
  Cheating() { EXPECT_TRUE(scene.await_play()); }

  [[nodiscard]] Probe::Tally tally(const Rogue& rogue) {
    return scene.state().seats[rogue.seat().index];
  }
  std::uint64_t drops(DropReason reason) { return scene.host().counters().drops[reason]; }

  void TearDown() override {
    EXPECT_TRUE(scene.is_playing(honest) && scene.agrees(honest));
    EXPECT_EQ(honest.core().stats().stalled_frames, 0U);
  }

  Scene scene;
  SimulatedClient& honest = scene.add({.delay = 40ms}, {.options = {.play = {.input_delay = 0}}});
};

TEST_F(Cheating, ATickCannotBeRewrittenOnceSentOrSealed) {
  Rogue rogue(scene);
  const Tick tick = scene.tick() + 5;
  rogue.send_input(tick, {.move = 1});
  rogue.send_input(tick, {.move = 2, .fire = true});
  rogue.run_for(150ms);
  const std::vector<std::uint64_t> sealed = scene.record().matches[0].hashes;
  rogue.send_input(tick, {.move = 3, .fire = true});
  rogue.send_input(tick - 60, {.move = 4, .fire = true});  // Past the limit for late presses.
  rogue.run_for(500ms);
  EXPECT_EQ(tally(rogue).move, 1);
  EXPECT_EQ(tally(rogue).presses, 0U);
  const std::vector<std::uint64_t> replayed = run_offline(*probe_game(), scene.record().matches[0]);
  EXPECT_TRUE(std::equal(sealed.begin(), sealed.end(), replayed.begin()));
}

TEST_F(Cheating, ClaimingAnothersLoginNeitherMutesThemNorShowsWhatWasSaidBefore) {
  const Correspondent victim(honest);
  ASSERT_TRUE(victim.say("before"));
  scene.run_for(1s);
  Rogue rogue(scene, true, {scene.room().id(), std::uint64_t(*honest.core().match_id()), 1});
  EXPECT_EQ(rogue.deliveries, 0);
  rogue.post(message::Mail{.sequence = UINT32_MAX, .payload = {'x'}});
  rogue.run_for(1s);
  ASSERT_TRUE(victim.say("after"));
  rogue.run_for(1s);
  EXPECT_EQ(victim.lines(), (Lines{"before", "x", "after"}));
}

TEST_F(Cheating, AFloodOfMessagesIsPassedOnAtTheUsualRateAndThenEndsTheConnection) {
  const Correspondent listener(honest);
  Rogue rogue(scene);
  for (std::uint32_t sequence = 1; sequence <= 1000; ++sequence)
    rogue.post(message::Mail{sequence});
  rogue.run_for(2s);
  EXPECT_TRUE(rogue.connection().closed());
  EXPECT_LE(listener.received.size(), 40U);
}

TEST_F(Cheating, AForgedInputIsCheckedByTheGame) {
  Rogue rogue(scene);
  rogue.send_input(scene.tick() + 5, {.move = 127});
  rogue.run_for(200ms);
  EXPECT_EQ(tally(rogue).move, Probe::max_move);
}

TEST_F(Cheating, RunningAheadDoesNotHurryTheClock) {
  Rogue rogue(scene);
  const Tick first = scene.tick();
  for (int ahead = 1; ahead <= 600; ++ahead)
    rogue.send_input(first + ahead, {.look = std::int16_t{1}});
  EXPECT_GE(drops(DropReason::violation), 530U);
  rogue.run_for(5s);
  EXPECT_NEAR(double(scene.tick() - first), 300, 3);
  EXPECT_LE(tally(rogue).looked, 64);
}

TEST_F(Cheating, ArrivingLateOnPurposeAddsAtMostHalfATickOfDepth) {
  Rogue rogue(scene);
  const auto mean_depth = [&](const std::function<Duration(Tick)>& lateness) {
    double sum = 0;
    int frames = 0;
    honest.after_frame = [&](ClientCore& core) {
      sum += double(core.stats().prediction);
      ++frames;
    };
    const Sealer& sealer = scene.room().match()->sealer();
    Tick next = scene.tick() + 3;
    for (int i = 0; i < 10'000; ++i) {
      for (; sealer.due(next) + lateness(next) <= scene.now(); ++next) rogue.send_input(next, {});
      rogue.run_for(1ms);
    }
    honest.after_frame = {};
    return sum / frames;
  };
  const double fair = mean_depth([](Tick) { return 0ms; });
  EXPECT_LE(mean_depth([](Tick) { return 31ms; }), fair + 0.5);
  EXPECT_LE(mean_depth([](Tick tick) { return tick.number % 20 < 9 ? 31ms : 0ms; }), fair + 0.6);
}

TEST(CheatingWithALongTolerance, LeavingOutInputsHoldsTicksUpByUnderHalfATickOnAverage) {
  for (const int every : {2, 6, 25, 100}) {
    Scene scene({.game = probe_game([](BackstepGame& game) { game.tolerance = 15; })});
    Rogue rogue(scene);
    const Sealer& sealer = scene.room().match()->sealer();
    Tick next = scene.tick() + 3;
    double overdue = 0;
    constexpr int milliseconds = 60'000;
    for (int i = 0; i < milliseconds; ++i) {
      for (; sealer.due(next) - 2ms <= scene.now(); ++next) {
        if (next.number % every != 0) rogue.send_input(next, {});
      }
      rogue.run_for(1ms);
      overdue += std::max(seconds(scene.now() - sealer.due(sealer.open_tick())), 0.0) * 60;
    }
    EXPECT_LE(overdue / milliseconds, 0.5) << every;
  }
}

TEST_F(Cheating, ASeatCannotBeHeldWithoutEverGettingReady) {
  SimulatedClient& loader = scene.add();
  loader.freeze(1h);
  for (int i = 0; i < 1215; ++i) {
    if (i == 1190) {
      EXPECT_EQ(scene.room().membership().seating().holders().size(), 2U);
    }
    loader.keep_alive();
    scene.run_for(100ms);
  }
  EXPECT_EQ(scene.room().membership().seating().holders().size(), 1U);
  EXPECT_EQ(loader.core().error()->code, ErrorCode::refused);
}

TEST_F(Cheating, ACommandForAnotherSeatEndsTheConnection) {
  Rogue rogue(scene);
  rogue.post(message::Command{rogue.generation(), Scene::seat_of(honest), 0, Tick{},
                              serialize(Probe::Command{})});
  rogue.run_for(200ms);
  EXPECT_NE(rogue.connection().closed().value().error.message.find("not its own"),
            std::string::npos);
  EXPECT_EQ(scene.tally(honest).commands, 0U);
}

TEST_F(Cheating, ASpectatorCanNeitherMoveNorCommand) {
  const Script rest(honest, [](Tick) { return Probe::Input{}; });
  Rogue rogue(scene, true);
  rogue.send_input(scene.tick() + 5, {.move = 9});
  rogue.post(message::Command{rogue.generation(), Seat{0}, 0, Tick{}, serialize(Probe::Command{})});
  rogue.run_for(200ms);
  EXPECT_TRUE(rogue.connection().closed());
  for (const Probe::Tally& seat : scene.state().seats) EXPECT_EQ(seat.move + seat.commands, 0U);
}

TEST_F(Cheating, WrongDigestsWithoutAReportAreNoticedByTheServer) {
  Rogue rogue(scene);
  const Tick first = scene.tick();
  for (int i = 0; i < 70; ++i) {
    const ClientHeader::Digest wrong{std::uint32_t(scene.tick().number), 0xbad};
    const auto received = std::uint32_t(scene.room().match()->log().through(scene.tick()).end);
    rogue.send_input(scene.tick() + 2, {}, {{.received = received, .copies = 1, .digest = wrong}});
    rogue.run_for(100ms);
  }
  const Desync desync = scene.record().events_of<Desync>().at(0);
  EXPECT_EQ(desync.cause, DesyncCause::unreported);
  EXPECT_EQ(desync.tick, first);
}

TEST_F(Cheating, AFloodOfFalseReportsIsCountedNotInvestigated) {
  Rogue rogue(scene);
  for (int i = 0; i < 300; ++i) {
    rogue.post(message::DesyncReport{
        i % 3 == 2 ? Tick{i * 1000LL} : scene.tick() - 1, {1, 2}, true, UINT32_MAX});
    rogue.run_for(10ms);
    if (rogue.take_state_request()) rogue.post(message::StateUpload{Buffer(100, 7)});
  }
  EXPECT_FALSE(rogue.connection().closed());
  rogue.post(message::StateUpload{Buffer(100, 7)});
  rogue.run_for(10ms);
  EXPECT_NE(rogue.connection().closed().value().error.message.find("nobody asked"),
            std::string::npos);
  EXPECT_GE(scene.record().events_of<Desync>().size(), 1U);
  EXPECT_LE(scene.record().events_of<Desync>().size(), 4U);
  EXPECT_LE(scene.host().counters().snapshots_sent, 7U);
}

TEST_F(Cheating, AuthenticNonsenseHarmsOnlyItsSender) {
  Rogue rogue(scene);
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    Buffer packet(random.between(1, 60));
    for (std::uint8_t& byte : packet) byte = std::uint8_t(random.next());
    packet[0] = std::uint8_t(rogue.schedules() << generation_bits | rogue.generation());
    rogue.send_packet(packet);
    if (i % 10 == 0) rogue.run_for(1ms);
  }
  EXPECT_GT(drops(DropReason::violation), 1000U);
  rogue.connection().send(Lane::control, Buffer(40, 0xab));
  rogue.run_for(100ms);
  EXPECT_EQ(rogue.connection().closed().value().error.code, ErrorCode::damaged);
}

TEST_F(Cheating, AClientThatFloodsIsCutToItsRate) {
  Rogue rogue(scene);
  for (int i = 0; i < 10'000; ++i) rogue.send_input(scene.tick() + 5, {});
  const std::size_t burst = Member::max_bytes_per_second / 4 / Member::least_datagram_cost;
  EXPECT_NEAR(double(drops(DropReason::rate_limited)), double(10'000 - burst), 5);
  rogue.run_for(200ms);
  rogue.send_input(scene.tick() + 5, {.move = 3});
  rogue.run_for(200ms);
  EXPECT_EQ(tally(rogue).move, 3);
}

TEST_F(Cheating, CopiesAndForgeriesSpendNoneOfAClientsRate) {
  Buffer captured;
  honest.on_sent = [&](Bytes datagram) { captured.assign(datagram.begin(), datagram.end()); };
  scene.run_for(100ms);
  honest.on_sent = {};
  for (int i = 0; i < 10'000; ++i) {
    captured.back() ^= 1;
    scene.inject(honest.address(), captured);
  }
  scene.run_for(200ms);
  EXPECT_GE(scene.host().counters().drops.total(), 10'000U);
  EXPECT_EQ(drops(DropReason::rate_limited), 0U);
}

TEST_F(Cheating, GarbageTruncatedAndReplayedDatagramsAreDroppedAndCounted) {
  std::vector<Buffer> captured;
  honest.on_sent = [&](Bytes datagram) { captured.emplace_back(datagram.begin(), datagram.end()); };
  scene.run_for(1s);
  honest.on_sent = {};
  scene.run_for(200ms);
  const std::uint64_t before = scene.host().counters().drops.total();
  const std::uint64_t replayed = drops(DropReason::replayed);
  for (const Buffer& datagram : captured) scene.inject(scene.fresh_address(), datagram);
  EXPECT_EQ(drops(DropReason::replayed) - replayed, captured.size());
  Random random(1);
  for (const Buffer& datagram : captured) {
    scene.inject(honest.address(), Bytes(datagram).first(random.below(datagram.size())));
    Buffer garbage(random.below(1300));
    for (std::uint8_t& byte : garbage) byte = std::uint8_t(random.next());
    scene.inject(honest.address(), garbage);
    honest.deliver(Simulator::server_address, garbage);
  }
  scene.run_for(1s);
  EXPECT_EQ(scene.host().counters().drops.total() - before, 3 * captured.size());
  EXPECT_GE(honest.core().stats().datagrams_dropped, captured.size());
}

}  // namespace
}  // namespace backstep::testing
