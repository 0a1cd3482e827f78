#pragma once

#include <array>

#include "sim/game/game_call.hpp"

// The module `wild` is `synthetic` to its clients, but on a server it misbehaves as each room's
// options say, in "wild=HOW,in=CALL,at=TICK". By default the call is `step`, and the tick is 0.
//
//   crash     dies of SIGSEGV
//   abort, exit, kill, throw
//   loop      never returns
//   crawl     takes 50 ms; or in a call that makes a room, until the file `until=PATH` exists
//   leak      takes 4 MiB, and keeps it
//   garble    writes nonsense into its worker's pipe
//   scribble  changes another room's state
//   smash     damages another room's instance, which then crashes; or crashes, if there is none
//
// The module `wild2` is the same as version 2. Two variables of the environment change either:
// WILD_LIVES_IN_GLOBALS, and WILD_CRASHES_ON_LOADING while the file that it names exists.

namespace backstep::testing {

/// The functions for inputs are told of no room, so each crashes on an input of its own.
constexpr std::array<std::uint8_t, 8> poison_for(GameCall call) {
  return {'p', 'o', 'i', 's', 'o', 'n', ' ', std::uint8_t(call)};
}

}  // namespace backstep::testing
