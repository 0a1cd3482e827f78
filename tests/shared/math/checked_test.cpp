#include <string>

#include <gtest/gtest.h>

#include <backstep/math.hpp>

namespace backstep {
namespace {

#define EXPECT_REPORTED_HERE(expression) \
  saturations = {};                      \
  static_cast<void>(expression);         \
  EXPECT_EQ(saturations.first.line(), __LINE__)

TEST(CheckedBuild, NamesTheCallersLine) {
  Fixed32 big = 30000;
  Vec2x32 far{big, big};
  EXPECT_REPORTED_HERE(big + big);
  EXPECT_REPORTED_HERE(big * big);
  EXPECT_REPORTED_HERE(big / Fixed32{});
  EXPECT_REPORTED_HERE(big < 40000 - big);
  EXPECT_REPORTED_HERE(Fixed32{100'000_fx});
  EXPECT_REPORTED_HERE(exp(big));
  EXPECT_REPORTED_HERE(length(far));
  EXPECT_REPORTED_HERE(far += far);
  EXPECT_REPORTED_HERE(big *= 2);
}

TEST(CheckedBuild, PrintsOnlyTheFirstSaturationAndCountsTheRest) {
  saturations = {};
  testing::internal::CaptureStderr();
  Fixed x = 1;
  for (int i = 0; i < 33; ++i) x += x;
  const std::string report = testing::internal::GetCapturedStderr();
  EXPECT_EQ(saturations.count, 3U);
  EXPECT_NE(report.find("checked_test.cpp:"), std::string::npos);
  EXPECT_EQ(report.find('\n'), report.size() - 1);
}

TEST(CheckedBuild, IsSilentWhenOnlyTheTermsOverflow) {
  saturations = {};
  const Vec3 far{Fixed::highest(), Fixed::lowest(), 1};
  EXPECT_EQ(angle(far, far), 0);
  EXPECT_EQ(lerp(far.x, far.y, 1_fx), far.y);
  EXPECT_EQ(saturations.count, 0U);
}

}  // namespace
}  // namespace backstep
