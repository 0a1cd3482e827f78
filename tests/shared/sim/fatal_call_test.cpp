#include <gtest/gtest.h>

#include "sim/match/match.hpp"
#include "tests/support/tally.hpp"

namespace backstep::testing {
namespace {

/// A match whose input functions throw what they were given.
Match telling_match() {
  BackstepGame table = game_table<tally::Tally>();
  table.check_input = [](std::uint8_t* input) {
    throw std::runtime_error("check " + std::to_string(*input));
  };
  table.predict_input = [](std::uint8_t* input) {
    throw std::runtime_error("predict " + std::to_string(*input));
  };
  table.merge_input = [](const std::uint8_t* earlier, std::uint8_t* input) {
    throw std::runtime_error("merge " + std::to_string(*earlier) + ' ' + std::to_string(*input));
  };
  Match match = *Match::create(*LoadedGame::open(table), {}, "");
  EXPECT_TRUE(match.start({}));
  return match;
}

TEST(AFatalCall, IsRepeatedWithItsInputs) {
  Match match = telling_match();
  const auto thrown = [&](GameCall call, Buffer argument) -> std::string {
    const Expected<> repeated = match.repeat({.call = call, .argument = std::move(argument)});
    if (repeated) return "nothing";
    return repeated.error().message.substr(repeated.error().message.find(": ") + 2);
  };
  EXPECT_EQ(thrown(GameCall::check_input, {7}), "check 7");
  EXPECT_EQ(thrown(GameCall::predict_input, {8}), "predict 8");
  EXPECT_EQ(thrown(GameCall::merge_input, {1, 2}), "merge 1 2");
  EXPECT_EQ(thrown(GameCall::merge_input, {1}), "nothing");
  EXPECT_EQ(thrown(GameCall::check_input, {}), "nothing");
  EXPECT_EQ(thrown(GameCall::none, {7}), "nothing");
  EXPECT_EQ(match.tick(), Tick{0});
}

TEST(AFatalCall, InATickPlaysThatTick) {
  Match match = telling_match();
  EXPECT_TRUE(match.repeat({.call = GameCall::step, .in_tick = true}));
  EXPECT_EQ(match.tick(), Tick{1});
  EXPECT_EQ(match.repeat({GameCall::step, true, {0xff, 0xff}}).error().code, ErrorCode::damaged);
}

TEST(AFatalCall, HasANameWhateverItsNumber) {
  EXPECT_EQ(to_string(GameCall::none), "none");
  EXPECT_EQ(to_string(GameCall::check_input), "check_input");
  EXPECT_EQ(to_string(GameCall{13}), "unknown");
}

}  // namespace
}  // namespace backstep::testing
