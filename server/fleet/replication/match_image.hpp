#pragma once

#include <array>

#include "server/fleet/locator.hpp"

// How a server puts a match together from what the store has of it: the start of its replay, and
// two checkpoints that are replay files too. Between them, those have the ticks that it lacks.

namespace backstep {

/// The store's copy of a replay, as far as it is whole.
struct ReplayStart {
  Buffer bytes;  ///< Empty if none of it is.
  Tick first_tick;
  Tick last_tick;
  std::uint32_t epoch = 0;
  bool has_end = false;
};

/// Calls `done` once, perhaps at once. `services` must outlive that.
void download_replay(FleetServices& services, const Whereabouts& found,
                     std::function<void(Expected<ReplayStart>)> done);

/// Adds two commands, whose replies go to MatchImage::assemble().
void read_checkpoints(Transaction& transaction, const StoreKeys& keys, MatchId match);

struct MatchImage {
  GameIdentity game;
  Checkpoint checkpoint;
  Buffer replay;                ///< Up to the checkpoint's last tick, and in its epoch.
  std::size_t stored_size = 0;  ///< How much of that the store has.
  bool has_gap = false;         ///< Whether it lacks ticks that the last server had.

  static Expected<MatchImage> assemble(const RoomRecord& room, ReplayStart start,
                                       std::span<const StoreReply> checkpoints);
};

}  // namespace backstep
