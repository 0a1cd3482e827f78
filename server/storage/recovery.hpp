#pragma once

#include <memory>
#include <vector>

#include "server/storage/journal/journal.hpp"

namespace backstep {

struct StorageSettings {
  std::size_t ring_bytes = 0;  ///< For each worker.
  Journal::Retention retention;
  bool posts_results = false;
  Duration spectator_delay{};
  bool in_fleet = false;
};

struct RecoveredRoom {
  GameRef game;  ///< Perhaps not one that is hosted.
  Checkpoint checkpoint;
};

/// A match that cannot go on from this folder, though another server of the fleet may have it.
struct StrandedRoom {
  GameRef game;
  RoomRecord room;
  room_event::MatchSetAside aside;
};

struct Recovered {
  std::unique_ptr<Journal> journal;
  std::vector<RecoveredRoom> rooms;
  std::vector<StrandedRoom> stranded;
};

/// The newest snapshot that leads, by ticks alone, through the last tick and the `hidden_ticks`
/// that spectators have yet to see; and those ticks.
Expected<Checkpoint> read_checkpoint(RoomRecord room, ReplayFile& file, std::int64_t hidden_ticks);

/// Brings the files up to date with what the last run left in its rings, and reads the checkpoint
/// of each unfinished match. One whose files cannot be read is set aside, or in a fleet stranded.
/// It runs no game, and may be killed at any point. The references must outlive the result.
Expected<Recovered> recover(const DataFolder& folder, std::span<const GameRef> hosted,
                            const StorageSettings& settings, EventLog& log);

}  // namespace backstep
