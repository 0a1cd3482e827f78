#pragma once

#include <backstep/game.hpp>

namespace backstep::testing {

/// A game that the first player to join wins on tick 5.
struct Sprint {
  static constexpr GameInfo info{.name = "sprint", .max_players = 1};

  struct Input {
    bool run;
    BACKSTEP_FIELDS(run);
  };
  struct State {
    PlayerId runner;
    BACKSTEP_FIELDS(runner);
  };
  struct Result {
    PlayerId winner;
    std::uint64_t winner_as_integer;
    BACKSTEP_FIELDS(winner, winner_as_integer);
  };

  static void start(State& state, const Setup& /*setup*/) { state = {}; }

  static void step(State& state, Frame<Sprint>& frame) {
    for (const Player player : frame.joins()) state.runner = player.id;
    if (frame.tick() == Tick{5}) frame.finish({state.runner, std::uint64_t(state.runner)});
  }
};

}  // namespace backstep::testing
