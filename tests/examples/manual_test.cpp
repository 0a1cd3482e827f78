// The code of docs/games.md and docs/porting.md that is not in an example, and a check that the
// manual shows no other.

#include <cctype>

#include "tests/examples/bot_play.hpp"
#include "tools/harness/process.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

struct Pong {
  static constexpr GameInfo info{.name = "pong", .version = 1, .max_players = 2};
  struct Input {
    std::int8_t move;
    Press serve;
    BACKSTEP_FIELDS(move, serve);
  };
  struct State {
    Vec2 ball, velocity;
    std::array<Fixed, 2> paddles;
    Random random;
    BACKSTEP_FIELDS(ball, velocity, paddles, random);
  };

  static void start(State& state, const Setup& setup) { state.random = Random(setup.seed()); }

  static void step(State& state, Frame<Pong>& frame) {
    state.ball += state.velocity;
    if (abs(state.ball.y) > 30) state.velocity.y = -state.velocity.y;
    if (abs(state.ball.x) > 50) state.ball = state.velocity = {};
    for (const Seat seat : frame.seats()) {
      const Input input = frame.input(seat);
      Fixed& paddle = state.paddles[seat.index];
      paddle = clamp(paddle + sign(Fixed{input.move}), -30, 30);
      const int side = seat.index == 0 ? -1 : 1;
      if (within(state.ball, {48 * side, paddle}, 4)) state.velocity.x = -side;
      if (input.serve && state.velocity == Vec2{}) state.velocity = {side, state.random.fraction()};
    }
  }
};

/// Its heavy part is the sand, which nobody misses for a few ticks.
struct Hourglass {
  static constexpr GameInfo info{.name = "hourglass", .light_prediction = true};
  struct Input {
    std::int8_t tilt;
    BACKSTEP_FIELDS(tilt);
  };
  struct State {
    std::int64_t angle;
    std::int64_t grains_fallen;
    BACKSTEP_FIELDS(angle, grains_fallen);
  };

  static void start(State& /*state*/, const Setup& /*setup*/) {}
  static void settle_sand(State& state) { ++state.grains_fallen; }

  static void step(State& state, Frame<Hourglass>& frame) {
    for (const Seat seat : frame.seats()) state.angle += frame.input(seat).tilt;
    if (!frame.predicted()) settle_sand(state);
  }
};

TEST(Manual, PongPlays) {
  Simulator simulator(host_of<Pong>(""), 1);
  const SimulatedClient& player = simulator.add_client(on_bad_link(1));
  simulator.add_client(on_bad_link(2));
  ASSERT_TRUE(
      simulator.run_until([&] { return abs(confirmed_state<Pong>(player)->ball.x) > 40; }, 1min));
  EXPECT_EQ(player.confirmed_hash(), simulator.record().matches[0].hash_at(player.confirmed()));
}

TEST(Manual, LightPredictionSkipsWorkOnPredictedTicksAndOnNoOthers) {
  Simulator simulator(host_of<Hourglass>(""), 1);
  SimulatedClient& player = simulator.add_client(on_bad_link(1));
  std::int64_t deepest = 0;
  player.after_frame = [&](const ClientCore& core) {
    if (core.follower() == nullptr) return;
    const Predictor& predictor = core.follower()->predictor();
    const auto* shown =
        static_cast<const Hourglass::State*>(predictor.flat_state(predictor.head()));
    EXPECT_EQ(shown->grains_fallen, predictor.confirmed().number);
    deepest = std::max(deepest, predictor.head() - predictor.confirmed());
  };
  simulator.run_for(10s);
  EXPECT_GT(deepest, 5);
  EXPECT_GT(player.audit().agreed, 400U);
  EXPECT_EQ(player.core().stats().desyncs, 0U);
}

std::string without_space(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

TEST(Manual, ItsCodeIsQuotedFromFilesThatAreCompiled) {
  const std::filesystem::path root = SOURCE_FOLDER;
  std::string compiled;
  for (const char* folder : {"examples", "tests/examples"}) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(root / folder)) {
      if (entry.is_regular_file()) compiled += without_space(testing::read_file(entry));
    }
  }
  for (const char* page : {"README.md", "docs/games.md", "docs/porting.md"}) {
    const std::string text = testing::read_file(root / page);
    int blocks = 0;
    for (auto at = text.find("```c"); at != std::string::npos; at = text.find("```c", at)) {
      const std::size_t begin = text.find('\n', at);
      at = text.find("```", begin);
      const std::string block = text.substr(begin, at - begin);
      EXPECT_NE(compiled.find(without_space(block)), std::string::npos) << page << block;
      ++blocks;
    }
    EXPECT_GT(blocks, 0) << page;
  }
}

}  // namespace
}  // namespace backstep
