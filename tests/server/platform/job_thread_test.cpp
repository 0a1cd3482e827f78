#include "server/platform/job_thread.hpp"

#include <future>

#include <gtest/gtest.h>

#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

TEST(JobThread, AStrandRunsInOrderAndLeavesTheOtherThreadsFree) {
  std::promise<void> other_ran;
  std::future<void> awaited = other_ran.get_future();
  std::vector<int> order;
  JobThread threads("test", 16, 2);
  for (int i = 0; i < 4; ++i) {
    const auto slow = [&, i] {
      EXPECT_EQ(awaited.wait_for(patience), std::future_status::ready);
      order.push_back(i);
    };
    ASSERT_TRUE(threads.post(slow, "slow"));
  }
  ASSERT_TRUE(threads.post([&] { other_ran.set_value(); }, "other"));
  threads.finish();
  EXPECT_EQ(order, (std::vector{0, 1, 2, 3}));
}

}  // namespace
}  // namespace backstep::testing
