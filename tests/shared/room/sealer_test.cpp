#include "room/sealing/sealer.hpp"

#include <gtest/gtest.h>

#include "sim/match/tick_record.hpp"
#include "tests/shared/room/steering.hpp"

namespace backstep::testing {
namespace {

constexpr Duration period = Steering::period;
constexpr Seat first{0};
constexpr Seat second{1};
constexpr Seat third{2};

/// The sender and the first byte of each of a tick's commands.
using Commands = std::vector<std::pair<int, int>>;

class Sealing : public ::testing::Test {
 protected:
  Sealing() {
    timeline.reset(Tick{0});
    timeline.close({}, 0);
    sealer.emplace(*game, settings, timeline);
  }

  void join(Seat seat, std::uint64_t player = 7) {
    sealer->connect(seat);
    sealer->join(seat, PlayerId{player}, {1}, {2, 3}, now);
  }

  /// Seats this many players on tick 1, and leaves the clock running.
  void begin(std::size_t players) {
    for (std::size_t i = 0; i < players; ++i) join(seat_at(i), 100 + i);
    sealer->run(now + period);
    for (std::size_t i = 0; i < players; ++i) offer(seat_at(i));
    seal();
  }

  /// For the open tick.
  void offer(Seat seat, const Steering::Input& input = {}) {
    sealer->offer_input(seat, sealer->open_tick(), serialize(input), now);
  }

  bool command(Seat seat, std::uint32_t sequence, Buffer payload, Tick tick = {}) {
    return sealer->offer_command(
        {.seat = seat, .sequence = sequence, .tick = tick, .payload = std::move(payload)});
  }

  /// Waits until the sealer would seal, and reads the record as a client does.
  const TickMessages& seal() {
    if (sealer->seal_time() == never) throw std::runtime_error("the tick would never be sealed");
    now = std::max(now, sealer->seal_time());
    if (!timeline.open(sealer->seal(now))) throw std::runtime_error("the record is damaged");
    timeline.close({}, 0);
    return timeline.messages();
  }

  Commands seal_commands() {
    Commands commands;
    for (const auto& [seat, payload] : seal().commands) commands.emplace_back(seat, *payload.data);
    return commands;
  }

  [[nodiscard]] Instant due() const { return sealer->due(sealer->open_tick()); }
  [[nodiscard]] Steering::Input input(Seat seat) const {
    return *deserialize<Steering::Input>(timeline.inputs().input(seat));
  }

  GameHandle game = Steering::load();
  RoomSettings settings;
  Timeline timeline{game->table()};
  std::optional<Sealer> sealer;
  Instant now{1h};
};

TEST_F(Sealing, WaitsForTheClockAndThenSeatsEveryoneOnTheFirstTick) {
  join(first, 7);
  join(third, 9);
  EXPECT_EQ(sealer->seal_time(), never);
  sealer->run(now);
  const std::vector<BackstepPlayer>& joins = seal().joins;
  ASSERT_EQ(joins.size(), 2U);
  EXPECT_EQ(joins[1].seat, third.index);
  EXPECT_EQ(joins[1].id, 9U);
  EXPECT_EQ(joins[1].trusted.size, 1U);
  EXPECT_EQ(joins[1].profile.size, 2U);
  EXPECT_FALSE(timeline.inputs().occupied(second));
  EXPECT_TRUE(seal().joins.empty());
}

TEST_F(Sealing, HappensUpToATickEarlyOnceEveryInputIsIn) {
  begin(2);
  offer(first, {.wheel = 1});
  EXPECT_EQ(sealer->seal_time(), due() + Steering::tolerance);
  offer(second, {.wheel = 2});
  EXPECT_EQ(sealer->seal_time(), due() - period);
  seal();
  EXPECT_EQ(input(first).wheel, 1);
  EXPECT_EQ(input(second).wheel, 2);
}

TEST_F(Sealing, FillsInAndMarksAnInputThatMissesTheTolerance) {
  begin(2);
  offer(second, {.wheel = 5, .horn = true});
  seal();
  offer(first);
  EXPECT_EQ(sealer->seal_time(), sealer->last_chance());
  seal();
  EXPECT_FALSE(timeline.inputs().missing(first));
  EXPECT_TRUE(timeline.inputs().missing(second));
  EXPECT_EQ(input(second).wheel, 5);
  EXPECT_FALSE(input(second).horn);
}

TEST_F(Sealing, KeepsItsScheduleHoweverLateTicksAreSealed) {
  begin(2);
  const Instant was_due = due();
  for (int i = 0; i < 100; ++i) {
    offer(first);
    ASSERT_LE(sealer->seal_time(), sealer->last_chance());
    seal();
  }
  EXPECT_EQ(due(), was_due + 100 * period);
}

TEST_F(Sealing, SeatsALatePlayerOnceTheirInputsArriveWithoutTheirEarlierPresses) {
  begin(1);
  join(second);
  offer(first);
  EXPECT_EQ(sealer->seal_time(), due() - period);
  EXPECT_TRUE(seal().joins.empty());

  sealer->offer_input(second, timeline.tick(), serialize(Steering::Input{.horn = true}), now);
  offer(second, {.wheel = 4});
  EXPECT_EQ(seal().joins.size(), 1U);
  EXPECT_EQ(input(second).wheel, 4);
  EXPECT_FALSE(input(second).horn);
}

TEST_F(Sealing, SeatsALatePlayerWhoSendsNoInputAfterASecond) {
  begin(1);
  join(second);
  const Instant latest = now + 1s;
  while (due() < latest) ASSERT_TRUE(seal().joins.empty());
  EXPECT_EQ(seal().joins.size(), 1U);
}

TEST_F(Sealing, DoesNotSeatAReturningPlayerAgain) {
  begin(1);
  join(first, 100);
  offer(first);
  EXPECT_TRUE(seal().empty());
}

TEST_F(Sealing, TellsOfALeaveOnceAndWaitsNoMoreForTheSeat) {
  begin(2);
  offer(first);
  sealer->leave(second, LeaveReason::kicked);
  EXPECT_EQ(sealer->seal_time(), due() - period);
  const std::vector<BackstepLeave>& leaves = seal().leaves;
  ASSERT_EQ(leaves.size(), 1U);
  EXPECT_EQ(leaves[0].seat, second.index);
  EXPECT_EQ(leaves[0].reason, BACKSTEP_LEAVE_KICKED);
  EXPECT_TRUE(seal().leaves.empty());
}

TEST_F(Sealing, TellsNothingOfAPlayerWhoLeavesBeforeJoining) {
  begin(1);
  join(second);
  offer(second);
  sealer->leave(second, LeaveReason::quit);
  EXPECT_TRUE(seal().empty());
}

TEST_F(Sealing, HandsASeatOverWithinOneTick) {
  begin(1);
  command(first, 0, {1});
  sealer->leave(first, LeaveReason::quit);
  join(first, 8);
  offer(first);
  const TickMessages& messages = seal();
  EXPECT_EQ(messages.leaves.size(), 1U);
  EXPECT_TRUE(messages.commands.empty());
  EXPECT_EQ(timeline.player(first), PlayerId{8});
}

TEST_F(Sealing, GoesOnWithTheSeatsOfAResumedMatch) {
  begin(2);
  sealer.emplace(*game, settings, timeline);
  sealer->run(now);
  offer(second, {.wheel = 3});
  EXPECT_TRUE(seal().empty());
  EXPECT_TRUE(timeline.inputs().missing(first));
  EXPECT_EQ(input(second).wheel, 3);
}

TEST_F(Sealing, IgnoresARepeatedCommandAndRefusesAGap) {
  begin(1);
  EXPECT_TRUE(command(first, 0, {1}));
  EXPECT_TRUE(command(first, 0, {2}));
  EXPECT_FALSE(command(first, 2, {3}));
  EXPECT_EQ(seal_commands(), (Commands{{0, 1}}));
  EXPECT_TRUE(command(first, 0, {4}));
  EXPECT_TRUE(command(first, 1, {5}));
  EXPECT_EQ(seal_commands(), (Commands{{0, 5}}));
}

TEST_F(Sealing, TakesAnewTheCommandsThatHadNotLandedBeforeAReconnection) {
  begin(1);
  command(first, 0, {1});
  sealer->connect(first);
  EXPECT_TRUE(command(first, 0, {2}));
  EXPECT_EQ(seal_commands(), (Commands{{0, 2}}));
}

TEST_F(Sealing, LandsACommandOnItsTickButNoLaterThanTheHorizon) {
  begin(2);
  const Tick horizon = sealer->open_tick() + input_horizon(game->table());
  command(first, 0, {1}, Tick{10});
  command(second, 0, {2}, Tick{1'000'000});
  std::vector<Tick> landed;
  while (timeline.tick() < horizon) {
    if (!seal().commands.empty()) landed.push_back(timeline.tick());
  }
  EXPECT_EQ(landed, (std::vector{Tick{10}, horizon}));
}

TEST_F(Sealing, PutsTheServersCommandsFirstAndThenTheSeatsInOrder) {
  begin(3);
  for (std::uint32_t round = 0; round < 3; ++round) {
    for (const Seat seat : {third, first, second}) command(seat, round, {1});
    sealer->offer_server_command({9});
    EXPECT_EQ(seal_commands(), (Commands{{BACKSTEP_SERVER_SEAT, 9}, {0, 1}, {1, 1}, {2, 1}}));
  }
}

TEST_F(Sealing, LetsTheSeatsTakeTurnsAtAFullTick) {
  settings.command_bytes_per_second = 1'000'000;
  begin(2);
  constexpr std::size_t size = 4096;
  constexpr std::size_t per_tick = max_tick_command_bytes / size;
  for (std::uint32_t i = 0; i < 2 * per_tick; ++i) {
    for (const Seat seat : {first, second}) command(seat, i, Buffer(size - command_overhead));
  }
  EXPECT_EQ(seal().commands.size(), per_tick);
  EXPECT_EQ(seal().commands.size(), per_tick);
  EXPECT_EQ(timeline.commands_landed(first), per_tick);
  EXPECT_EQ(timeline.commands_landed(second), per_tick);
}

TEST_F(Sealing, DuringAHoldWaitsForTheTimeoutAndMarksNoInputAsMissing) {
  begin(1);
  sealer->hold(now + 5s);
  EXPECT_FALSE(sealer->running());
  EXPECT_EQ(sealer->seal_time(), now + 5s);
  seal();
  EXPECT_FALSE(timeline.inputs().missing(first));
}

TEST_F(Sealing, DuringAHoldHappensForEachKindOfMessageAtNoMoreThanTheTickRate) {
  begin(1);
  const std::function<void()> causes[] = {
      [&] { command(first, 0, {1}, Tick{50}); }, [&] { sealer->offer_server_command({1}); },
      [&] { join(second); }, [&] { sealer->leave(second, LeaveReason::quit); }};
  sealer->hold(never);
  for (const auto& cause : causes) {
    EXPECT_EQ(sealer->seal_time(), never);
    cause();
    EXPECT_EQ(sealer->seal_time(), now + period);
    EXPECT_FALSE(seal().empty());
  }
}

TEST_F(Sealing, AfterAHoldRunsOnANewClockWithoutTheOldInputs) {
  begin(1);
  offer(first, {.horn = true});
  const std::uint32_t running = sealer->clock_version();
  sealer->hold(never);
  const std::uint32_t held = sealer->clock_version();
  sealer->hold(now + 1s);
  EXPECT_NE(held, running);
  EXPECT_EQ(sealer->clock_version(), held);

  sealer->run(now + 1min);
  EXPECT_NE(sealer->clock_version(), held);
  EXPECT_EQ(due(), now + 1min);
  seal();
  EXPECT_FALSE(input(first).horn);
}

}  // namespace
}  // namespace backstep::testing
