// Writes a trace of each of a few tiny games, into the folder that is its argument. Each game
// computes the same thing on every tick, from arguments that are exact on every platform.

#include <array>
#include <cmath>
#include <cstdio>

#include <backstep/game.hpp>
#include <backstep/testing.hpp>

#include "../by_hand.hpp"

namespace backstep::testing {
namespace {

struct Body {
  float a, b, length_squared;
  std::uint32_t unused;
  double angle, sine;
  double turn[2], nose[2];
};

const BackstepType pair_type = BACKSTEP_ARRAY(&backstep_double, 2);
const BackstepField body_fields[] = {BACKSTEP_MEMBER(Body, a, &backstep_float),
                                     BACKSTEP_MEMBER(Body, b, &backstep_float),
                                     BACKSTEP_MEMBER(Body, length_squared, &backstep_float),
                                     BACKSTEP_MEMBER(Body, angle, &backstep_double),
                                     BACKSTEP_MEMBER(Body, sine, &backstep_double),
                                     BACKSTEP_MEMBER(Body, turn, &pair_type),
                                     BACKSTEP_MEMBER(Body, nose, &pair_type)};
const BackstepType body_type = BACKSTEP_RECORD(Body, body_fields);

/// The result of one operation, rounded and stored, which no compiler may fuse with the next.
template <class Float>
Float rounded(Float value) {
  const volatile Float stored = value;
  return stored;
}

void squares(Body& body) { body.length_squared = body.a * body.a + body.b * body.b; }

void squares_rounded(Body& body) {
  body.length_squared = rounded(body.a * body.a) + rounded(body.b * body.b);
}

/// A fix that misses: the sum is rounded anyway.
void squares_sum_rounded(Body& body) {
  body.length_squared = rounded(body.a * body.a + body.b * body.b);
}

void sine(Body& body) { body.sine = std::sin(body.angle); }

void rotation(Body& body) {
  const auto [x, y] = body.nose;
  body.nose[0] = x * body.turn[0] - y * body.turn[1];
  body.nose[1] = x * body.turn[1] + y * body.turn[0];
}

void rotation_rounded(Body& body) {
  const auto [x, y] = body.nose;
  body.nose[0] = rounded(x * body.turn[0]) - rounded(y * body.turn[1]);
  body.nose[1] = rounded(x * body.turn[1]) + rounded(y * body.turn[0]);
}

template <void (*Compute)(Body&)>
struct WithFloats {
  Body saved;

  void start() { saved = {.turn = {0.8, 0.6}, .nose = {1, 0}}; }

  void step(const BackstepFrame& /*frame*/) {
    saved.a += 0.1F;
    saved.b += 0.3F;
    saved.angle += 0.1;
    Compute(saved);
  }
};

struct WithFixedPoint {
  static constexpr GameInfo info{.name = "fixed_point"};
  struct State {
    Fixed a, b, length_squared, angle, sine;
    BACKSTEP_FIELDS(a, b, length_squared, angle, sine);
  };

  static void start(State& /*state*/, const Setup& /*setup*/) {}

  static void step(State& state, Frame<WithFixedPoint>& /*frame*/) {
    state.a += 0.1_fx;
    state.b += 0.3_fx;
    state.angle += 0.1_fx;
    state.length_squared = state.a * state.a + state.b * state.b;
    state.sine = sin(state.angle);
  }
};

auto games() {
  return std::array{
      table_by_hand<WithFloats<squares>>("squares", &body_type),
      table_by_hand<WithFloats<squares_rounded>>("squares_rounded", &body_type),
      table_by_hand<WithFloats<squares_sum_rounded>>("squares_sum_rounded", &body_type),
      table_by_hand<WithFloats<sine>>("sine", &body_type),
      table_by_hand<WithFloats<rotation>>("rotation", &body_type),
      table_by_hand<WithFloats<rotation_rounded>>("rotation_rounded", &body_type),
      game_table<WithFixedPoint>(),
  };
}

}  // namespace
}  // namespace backstep::testing

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("Usage: classics FOLDER\n", stderr);
    return 2;
  }
  for (const BackstepGame& game : backstep::testing::games()) {
    const std::string trace = std::string(argv[1]) + '/' + game.name + ".replay";
    const auto written = backstep::write_trace(game, {.ticks = 2000, .trace = trace});
    if (!written) {
      std::fprintf(stderr, "%s\n", written.error().message.c_str());
      return 1;
    }
  }
}
