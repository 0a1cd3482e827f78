#pragma once

#include <memory>
#include <vector>

#include "server/storage/journal/journal.hpp"

namespace backstep {

struct StorageSettings {
  std::size_t workers = 1;
  std::size_t ring_bytes = 0;  ///< For each worker.
  Journal::Retention retention;
  bool posts_results = false;
  Duration spectator_delay{};
};

struct Recovered {
  std::unique_ptr<Journal> journal;
  std::vector<Checkpoint> rooms;
};

/// Brings the files up to date with what the last run left in its ring, and reads the checkpoint of
/// each unfinished match. One that cannot go on is set aside. It may be killed at any point. The
/// references must outlive the result.
Expected<Recovered> recover(const DataFolder& folder, const GameHandle& game,
                            const StorageSettings& settings, EventLog& log);

}  // namespace backstep
