#include "base/token_bucket.hpp"

#include <gtest/gtest.h>

#include <backstep/math/random.hpp>

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

TEST(TokenBucket, StartsFullWhateverTheClockReads) {
  for (const Instant now : {Instant{}, Instant{-24h}, Instant{100'000h}}) {
    TokenBucket bucket(1s, 3);
    EXPECT_TRUE(bucket.take(now, 3));
    EXPECT_FALSE(bucket.take(now));
  }
}

TEST(TokenBucket, SaysToTheNanosecondWhenUnitsAreBack) {
  const Instant start{1h};
  TokenBucket bucket(10ms, 5);
  ASSERT_TRUE(bucket.take(start, 5));
  EXPECT_EQ(bucket.available_at(), start + 10ms);
  EXPECT_EQ(bucket.available_at(3), start + 30ms);
  EXPECT_FALSE(bucket.take(start + 30ms - 1ns, 3));
  EXPECT_TRUE(bucket.take(start + 30ms, 3));
}

TEST(TokenBucket, GrantsJustWhatACountOfSavedTimeWould) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const Duration refill{1 + random.below(20)};
    const std::int64_t burst = 4 + random.below(10);
    TokenBucket bucket(refill, burst);
    Duration saved = refill * burst;
    Instant now{1h};
    for (int step = 0; step < 500; ++step) {
      const Duration pause{random.below(step % 50 == 0 ? 1000 : 30)};
      now += pause;
      saved = std::min(saved + pause, refill * burst);
      const std::int64_t units = 1 + random.below(4);
      const bool affordable = saved >= refill * units;
      ASSERT_EQ(bucket.take(now, units), affordable) << "seed " << seed << ", step " << step;
      if (affordable) saved -= refill * units;
    }
  }
}

}  // namespace
}  // namespace backstep::testing
