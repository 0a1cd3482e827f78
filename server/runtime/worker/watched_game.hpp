#pragma once

#include <backstep/game.h>

#include "server/runtime/worker/vitals.hpp"

// Notes each call into a game before it is made, so that a crash or a hang has a room to blame. The
// game's table is wrapped, so no call can be missed, and neither rooms nor clients know of this.

namespace backstep {

struct ThreadWatch {
  const BackstepGame* game = nullptr;  ///< As it was given to watched().
  CallNote* note = nullptr;            ///< Its room is for the caller to set.
  /// If it is not null, this holds that room during each call.
  std::atomic<RoomId>* running = nullptr;
};

/// A table that does what `game` does. Only a thread that has been given a watch may call it.
BackstepGame watched(const BackstepGame& game);

/// For the calling thread. What it points to must last as long as that calls the game.
void set_thread_watch(const ThreadWatch& watch);
const ThreadWatch& thread_watch();

}  // namespace backstep
