#include <gtest/gtest.h>

#include <backstep/game/options.hpp>

namespace backstep::testing {
namespace {

TEST(Options, AreReadAsPeopleTypeThem) {
  const Options options(" map = canyon ,seconds=5, fog,seconds=90\r\n");
  EXPECT_EQ(options.find("map"), "canyon");
  EXPECT_EQ(options.find("fog"), "");
  EXPECT_EQ(options.find("ma"), std::nullopt);
  EXPECT_EQ(*options.integer("seconds", 1, 1, 100), 90);
  EXPECT_EQ(*options.integer("lives", 3, 1, 9), 3);
  EXPECT_EQ(options.integer("seconds", 1, 1, 60).error().message,
            "the option seconds is '90', but must be a whole number from 1 to 60");
  EXPECT_EQ(DataSource(options, ".").read("maps/../../secret").error().code,
            ErrorCode::invalid_argument);
  EXPECT_EQ(DataSource(options, ".").read("/secret").error().code, ErrorCode::invalid_argument);
}

}  // namespace
}  // namespace backstep::testing
