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
};

struct RecoveredRoom {
  GameRef game;  ///< Perhaps not one that is hosted.
  Checkpoint checkpoint;
};

struct Recovered {
  std::unique_ptr<Journal> journal;
  std::vector<RecoveredRoom> rooms;
};

/// Brings the files up to date with what the last run left in its rings, and reads the checkpoint
/// of each unfinished match. One whose files cannot be read is set aside. It runs no game, and may
/// be killed at any point. The references must outlive the result.
Expected<Recovered> recover(const DataFolder& folder, std::span<const GameRef> hosted,
                            const StorageSettings& settings, EventLog& log);

}  // namespace backstep
