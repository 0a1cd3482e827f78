#include "room/host/route_table.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include <backstep/math/random.hpp>

namespace backstep::testing {
namespace {

TEST(RouteTable, FindsJustWhatIsInItWhileItGrowsAndItsSerialsWrap) {
  Random random(1);
  RouteTable<int> table(7, (1 << 24) - 1000);
  std::vector<std::pair<ConnectionId, int>> live;
  std::vector<ConnectionId> gone;
  for (int step = 0; step < 3000; ++step) {
    if (live.empty() || random.below(5) < 3) {
      live.emplace_back(table.unused_id(), step);
      ASSERT_EQ(worker_of(live.back().first), 7);
      table.add(live.back().first, step);
    } else {
      std::swap(live[random.below(live.size())], live.back());
      table.remove(gone.emplace_back(live.back().first));
      live.pop_back();
    }
    ASSERT_EQ(table.size(), live.size());
    if (step % 100 != 0) continue;
    for (const auto& [id, route] : live) ASSERT_TRUE(table.find(id) && *table.find(id) == route);
    for (const ConnectionId id : gone) ASSERT_EQ(table.find(id), nullptr);
  }
}

}  // namespace
}  // namespace backstep::testing
