// Built twice: with the platform's shortcuts, and without a 128-bit integer.

#include <string>

#include <gtest/gtest.h>

#include <backstep/math.hpp>

#include "arguments.hpp"

namespace backstep {
namespace {

template <FixedPoint Number>
std::string digest() {
  Fnv64 hash;
  for (const auto [x, y] : arguments<Number>(5'000)) {
    for (const Number result : {x * y, x / y, x / y.raw(), sqrt(x), hypot(x, y), lerp(x, y, x),
                                sin(x), tan(x), acos(x), atan2(y, x), exp(x), log(x), pow(x, y)}) {
      hash.add(result);
    }
    hash.add(normalize(BasicVec2<Number>{x, y})).add(rotate(BasicVec2<Number>{x, y}, y));
  }
  return hash.hex();
}

TEST(SameBits, ComeFromEveryPath) {
  EXPECT_EQ(digest<Fixed>(), "8b9e7fcc4ac6593b");
  EXPECT_EQ(digest<Fixed32>(), "05e486332b30ceb5");
}

}  // namespace
}  // namespace backstep
