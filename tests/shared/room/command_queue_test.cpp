#include "room/sealing/command_queue.hpp"

#include <deque>

#include <gtest/gtest.h>

#include <backstep/math/random.hpp>

#include "protocol/messages.hpp"
#include "sim/match/tick_record.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using Payloads = std::vector<Buffer>;

constexpr std::uint8_t sender = 3;
constexpr std::size_t ample_rate = 1'000'000;
constexpr Instant start{1h};

Payloads land(CommandQueue& queue, Tick tick, Instant now = start,
              std::size_t space = max_tick_command_bytes) {
  std::vector<BackstepCommand> landed;
  std::size_t left = space;
  queue.land(tick, now, left, landed);
  Payloads payloads;
  for (const auto& [seat, payload] : landed) {
    EXPECT_EQ(seat, sender);
    payloads.emplace_back(payload.data, payload.data + payload.size);
    left += payload.size + command_overhead;
  }
  EXPECT_EQ(left, space);
  return payloads;
}

Buffer costing(std::size_t bytes) { return Buffer(bytes - command_overhead); }

TEST(CommandQueue, HoldsACommandAndAllBehindItUntilItsTick) {
  CommandQueue queue(sender, ample_rate);
  queue.push(Tick{1}, {1});
  queue.push(Tick{5}, {2});
  queue.push(Tick{1}, {3});
  EXPECT_EQ(land(queue, Tick{4}), Payloads{{1}});
  EXPECT_EQ(queue.size(), 2U);
  EXPECT_EQ(land(queue, Tick{5}), (Payloads{{2}, {3}}));
}

TEST(CommandQueue, LetsNoSmallCommandPassOneThatDoesNotFitTheTick) {
  CommandQueue queue(sender, ample_rate);
  queue.push({}, costing(100));
  queue.push({}, costing(10));
  EXPECT_EQ(land(queue, {}, start, 99).size(), 0U);
  EXPECT_EQ(land(queue, {}, start, 110).size(), 2U);
}

TEST(CommandQueue, LandsASecondsWorthAtOnceAndTheRestAtItsRate) {
  CommandQueue queue(sender, 10'000);
  for (int i = 0; i < 30; ++i) queue.push({}, costing(1000));
  EXPECT_EQ(land(queue, {}).size(), 10U);
  EXPECT_EQ(land(queue, {}, start + 99ms).size(), 0U);
  EXPECT_EQ(land(queue, {}, start + 300ms).size(), 3U);
  EXPECT_EQ(land(queue, {}, start + 1h).size(), 10U);
}

TEST(CommandQueue, LandsTheLargestCommandAtAnyRate) {
  for (const std::size_t rate : {0, 1, 100}) {
    CommandQueue queue(sender, rate);
    queue.push({}, Buffer(BACKSTEP_MAX_COMMAND_SIZE));
    EXPECT_EQ(land(queue, {}).size(), 1U) << rate;
  }
}

TEST(CommandQueue, RefusesMoreThanItsLimitUntilSomeHaveLandedOrAreCleared) {
  CommandQueue queue(sender, ample_rate);
  const auto fill = [&] {
    std::size_t bytes = 0;
    while (bytes <= max_waiting_command_bytes && queue.push({}, costing(1024))) bytes += 1024;
    return bytes;
  };
  EXPECT_EQ(fill(), max_waiting_command_bytes);
  EXPECT_FALSE(queue.push({}, {}));
  land(queue, {}, start, 2048);
  EXPECT_EQ(fill(), 2048U);
  queue.clear();
  EXPECT_EQ(queue.size(), 0U);
  EXPECT_EQ(fill(), max_waiting_command_bytes);
}

TEST(CommandQueue, LandsAllThatItTookOnceAndInOrder) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    CommandQueue queue(sender, 20'000);
    std::deque<std::pair<Tick, Buffer>> waiting;
    std::uint8_t serial = 0;
    for (Tick tick; tick < Tick{1000}; ++tick) {
      for (auto count = tick < Tick{300} ? random.below(4) : 0; count > 0; --count) {
        const Tick earliest = tick + random.below(5);
        const Buffer payload(random.below(900), ++serial);
        if (queue.push(earliest, payload)) waiting.emplace_back(earliest, payload);
      }
      for (const Buffer& landed :
           land(queue, tick, start + 10ms * tick.number, random.below(3000))) {
        ASSERT_FALSE(waiting.empty()) << "seed " << seed;
        ASSERT_LE(waiting.front().first, tick) << "seed " << seed;
        ASSERT_EQ(landed, waiting.front().second) << "seed " << seed;
        waiting.pop_front();
      }
      ASSERT_EQ(queue.size(), waiting.size()) << "seed " << seed;
    }
    EXPECT_TRUE(waiting.empty()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace backstep::testing
