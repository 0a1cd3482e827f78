#pragma once

#include <algorithm>

#include <backstep/game.hpp>

#include "sim/game/loaded_game.hpp"

namespace backstep::testing {

using namespace std::chrono_literals;

/// A game that is only its inputs: one of each kind.
struct Steering {
  static constexpr GameInfo info{
      .name = "steering", .tick_rate = 100, .max_players = 16, .tolerance = 2};
  static constexpr Duration period = 10ms;
  static constexpr Duration tolerance = 20ms;
  static constexpr std::uint8_t max_wheel = 100;

  struct Input {
    std::uint8_t wheel = 0;
    Press horn;
    Delta<std::int16_t> look;
    BACKSTEP_FIELDS(wheel, horn, look);
  };
  struct State {
    std::uint8_t unused = 0;
    BACKSTEP_FIELDS(unused);
  };

  static void start(State& /*state*/, const Setup& /*setup*/) {}
  static void step(State& /*state*/, Frame<Steering>& /*frame*/) {}
  static void check(Input& input) { input.wheel = std::min(input.wheel, max_wheel); }

  static GameHandle load() { return *LoadedGame::open(game_table<Steering>()); }
};

}  // namespace backstep::testing
