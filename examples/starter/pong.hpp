#pragma once

#include <backstep/game.hpp>

struct Pong {
  static constexpr backstep::GameInfo info{.name = "pong", .version = 1, .min_players = 2};
  static constexpr int width = 60, height = 20, reach = 2;

  struct Input {
    std::int8_t move = 0;  // Negative is up.
    BACKSTEP_FIELDS(move);
  };

  struct State {
    backstep::Vec2 ball, velocity;
    std::array<backstep::Fixed, 2> paddles{height / 2, height / 2};
    std::array<std::int32_t, 2> scores{};
    std::int32_t goal = 0;
    backstep::Random random;
    BACKSTEP_FIELDS(ball, velocity, paddles, scores, goal, random);
  };

  static backstep::Expected<> start(State& state, const backstep::Setup& setup) {
    const auto goal = setup.options().integer("points", 5, 1, 99);
    if (!goal) return goal.error();
    state.goal = static_cast<std::int32_t>(*goal);
    state.random = backstep::Random(setup.seed());
    serve(state);
    return {};
  }

  static void serve(State& state) {
    state.ball = {width / 2, height / 2};
    state.velocity = {backstep::Fixed(state.random.sign()) / 2, state.random.fraction() / 4};
  }

  static void step(State& state, backstep::Frame<Pong>& frame) {
    for (const backstep::Seat seat : frame.seats()) {
      backstep::Fixed& paddle = state.paddles[seat.index];
      paddle = clamp(paddle + sign(backstep::Fixed(frame.input(seat).move)) / 4, 0, height);
    }
    state.ball += state.velocity;
    if (state.ball.y < 0 || state.ball.y > height) state.velocity.y = -state.velocity.y;
    if (state.ball.x > 0 && state.ball.x < width) return;

    const int side = state.ball.x <= 0 ? 0 : 1;
    if (abs(state.ball.y - state.paddles[side]) <= reach) {
      state.velocity = state.velocity * backstep::Fixed(5) / 4;
      state.velocity.x = -state.velocity.x;
    } else if (++state.scores[1 - side] < state.goal) {
      serve(state);
    } else {
      frame.finish();
    }
  }

  static Input bot(const State& state, backstep::Bot<Pong>& bot) {
    return {static_cast<std::int8_t>((state.ball.y - state.paddles[bot.seat().index]).to_int())};
  }
};
