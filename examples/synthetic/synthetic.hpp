#pragma once

#include <backstep/game.h>

namespace synthetic {

/// A workload rather than a game, for measuring Backstep itself: 60 Hz, up to 128 players, eight
/// bytes of input, an input delay of two ticks, and a trivial step that depends on every input.
///
/// Its match options:
///   state=BYTES      the size of the state, from 16 to 16 MiB; 4,096 by default
///   random=PERCENT   how much of the state is random, and so does not compress; 50 by default
///   ticks=N          ends the match at tick N; by default it never ends
const BackstepGame& game();

}  // namespace synthetic
