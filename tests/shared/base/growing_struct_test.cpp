#include "base/growing_struct.hpp"

#include <array>
#include <cstdint>
#include <vector>

#include <gtest/gtest.h>

namespace backstep::testing {
namespace {

using Members = std::array<std::uint32_t, 3>;

/// As from an owner that was compiled with this many members, all of them set.
Members read_with(std::size_t count) {
  std::vector<std::uint32_t> given{1, 2, 3, 4, 5};
  return read_growing_struct(reinterpret_cast<const Members*>(given.data()),
                             count * sizeof given[0]);
}

TEST(GrowingStruct, ReadsWhatAnOlderOneLacksAsZero) {
  EXPECT_EQ(read_with(0), (Members{0, 0, 0}));
  EXPECT_EQ(read_with(2), (Members{1, 2, 0}));
  EXPECT_EQ(read_with(3), (Members{1, 2, 3}));
}

TEST(GrowingStruct, LeavesOutWhatANewerOneAdds) { EXPECT_EQ(read_with(5), (Members{1, 2, 3})); }

}  // namespace
}  // namespace backstep::testing
