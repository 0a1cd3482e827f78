#pragma once

#include <functional>

#include "room/host/room_events.hpp"
#include "server/storage/game_description.hpp"

namespace backstep {

/// Stores what rooms report: on the disk, or in a fleet's store as well.
class RoomRecorder {
 public:
  /// It may be called on any thread.
  using Stored = std::function<void(Expected<>)>;

  virtual ~RoomRecorder() = default;

  /// Takes what a room of `game` reports, and ignores what is not stored. `stored` is for a match
  /// that opens or ends. It is never called for one that is discarded meanwhile, or that turns out
  /// to be another server's.
  virtual void record(const std::string& room, const GameRef& game, RoomEvent event,
                      Stored stored = {}) = 0;
};

}  // namespace backstep
