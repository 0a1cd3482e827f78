#include "room/sealing/input_inbox.hpp"

#include <gtest/gtest.h>

#include <backstep/math/random.hpp>

#include "tests/shared/room/steering.hpp"

namespace backstep::testing {
namespace {

using Input = Steering::Input;

/// An inbox, and the part of a sealer that feeds it.
struct Feed {
  struct Taken {
    Input input;
    bool on_time = false;
  };

  static Instant due(Tick tick) { return Instant{1h} + Steering::period * tick.number; }

  /// It arrives `delay` after the open tick is due.
  void offer(Tick tick, const Input& input, Duration delay = {}) {
    inbox.offer(tick, serialize(input), open, due(tick), due(open) + delay);
  }

  /// Seals the open tick, `delay` after it is due.
  Taken take(Duration delay = {}) {
    game->predict_input(last);
    const bool on_time = inbox.take(open, last, due(open), due(open) + delay);
    ++open;
    return {*deserialize<Input>(last), on_time};
  }

  /// Seals the open tick without its input, and returns how long that waited.
  Duration miss() {
    const Duration wait = inbox.patience(open);
    take(wait);
    return wait;
  }

  GameHandle game = Steering::load();
  InputInbox inbox{*game};
  Buffer last = serialize(Input{});
  Tick open{100};
};

TEST(InputInbox, GivesEachTickTheFirstInputThatCameForIt) {
  Feed feed;
  feed.offer(Tick{101}, {.wheel = 2});
  feed.offer(Tick{100}, {.wheel = 1});
  feed.offer(Tick{101}, {.wheel = 9});
  EXPECT_EQ(feed.inbox.newest(), Tick{101});
  for (const int wheel : {1, 2}) {
    const Feed::Taken taken = feed.take();
    EXPECT_TRUE(taken.on_time);
    EXPECT_EQ(taken.input.wheel, wheel);
  }
}

TEST(InputInbox, LeavesThePredictionForAMissingInput) {
  Feed feed;
  feed.offer(feed.open, {.wheel = 7, .horn = true});
  feed.take();
  const Feed::Taken taken = feed.take();
  EXPECT_FALSE(taken.on_time);
  EXPECT_EQ(taken.input.wheel, 7);
  EXPECT_FALSE(taken.input.horn);
}

TEST(InputInbox, HasTheGameCheckEveryInput) {
  Feed feed;
  feed.offer(feed.open, {.wheel = 255});
  EXPECT_EQ(feed.take().input.wheel, Steering::max_wheel);
}

TEST(InputInbox, CarriesALatePressIntoTheNextTickOnce) {
  Feed feed;
  feed.take();
  feed.offer(Tick{100}, {.wheel = 1, .horn = true});
  feed.offer(Tick{101}, {.wheel = 2});
  const Input next = feed.take().input;
  EXPECT_TRUE(next.horn);
  EXPECT_EQ(next.wheel, 2);
  feed.offer(Tick{100}, {.wheel = 1, .horn = true});
  EXPECT_FALSE(feed.take().input.horn);
}

TEST(InputInbox, SteersByTheNewestOfTheLateInputs) {
  Feed feed;
  feed.offer(Tick{99}, {.wheel = 9});
  feed.offer(Tick{98}, {.wheel = 8});
  const Feed::Taken taken = feed.take();
  EXPECT_FALSE(taken.on_time);
  EXPECT_EQ(taken.input.wheel, 9);
}

TEST(InputInbox, DropsAnInputThatIsLaterThanTheLimit) {
  Feed feed;
  const Tick oldest = feed.open - feed.game->ticks_in(feed.game->late_input_limit());
  feed.offer(oldest - 1, {.look = 10});
  feed.offer(oldest, {.look = 1});
  EXPECT_EQ(feed.take().input.look.amount, 1);
}

TEST(InputInbox, CountsEachMovementOnceHoweverItIsDelayedOrRepeated) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    Feed feed;
    const Tick first = feed.open;
    std::vector<std::vector<std::pair<Tick, Input>>> arrivals(220);
    int sent = 0;
    for (int i = 5; i < 200; ++i) {
      const Input input{.look = static_cast<std::int16_t>(1 + random.below(100))};
      sent += input.look.amount;
      for (int copy = 0; copy < 2; ++copy) {
        arrivals[i - 5 + random.below(20)].emplace_back(first + i, input);
      }
    }
    int taken = 0;
    for (const auto& arriving : arrivals) {
      for (const auto& [tick, input] : arriving) feed.offer(tick, input);
      taken += feed.take().input.look.amount;
    }
    EXPECT_EQ(taken, sent) << "seed " << seed;
  }
}

TEST(InputInbox, ForgetsWhatItIsToldTo) {
  Feed feed;
  feed.offer(Tick{99}, {.horn = true});
  feed.offer(Tick{100}, {.wheel = 1});
  feed.offer(Tick{101}, {.wheel = 2});
  feed.inbox.drop_carried();
  const Feed::Taken taken = feed.take();
  EXPECT_TRUE(taken.on_time);
  EXPECT_FALSE(taken.input.horn);

  feed.inbox.drop_all();
  EXPECT_EQ(feed.inbox.newest(), std::nullopt);
  EXPECT_FALSE(feed.take().on_time);
}

TEST(InputInbox, WaitsOutAShortStallButNotASilentSeat) {
  Feed feed;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(feed.miss(), Steering::tolerance);
  for (int i = 0; i < 10; ++i) feed.miss();
  EXPECT_EQ(feed.inbox.patience(feed.open), Duration{});
}

TEST(InputInbox, WaitsAgainForASeatThatHasKeptUpForAWhile) {
  Feed feed;
  while (feed.miss() > Duration{}) ASSERT_LT(feed.open, Tick{200});
  const auto keep_up = [&](int ticks) {
    for (int i = 0; i < ticks; ++i) {
      feed.offer(feed.open, {});
      feed.take();
    }
    return feed.inbox.patience(feed.open);
  };
  const Duration at_first = keep_up(1);
  EXPECT_GT(at_first, Duration{});
  EXPECT_LT(at_first, Steering::period / 2);
  EXPECT_EQ(keep_up(30), Steering::tolerance);
}

TEST(InputInbox, LetsNoSeatCostTheOthersHalfATickOnAverage) {
  constexpr int ticks = 2000;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Feed feed;
    Duration waited{};
    for (int i = 0; i < ticks; ++i) {
      // Each input comes at the last moment or, ever more often with the seed, not at all.
      const Duration wait = feed.inbox.patience(feed.open);
      if (std::uint64_t(random.below(9)) >= seed) feed.offer(feed.open, {}, wait);
      feed.take(wait);
      waited += wait;
    }
    EXPECT_LT(waited / ticks, Steering::period / 2) << "seed " << seed;
  }
}

}  // namespace
}  // namespace backstep::testing
