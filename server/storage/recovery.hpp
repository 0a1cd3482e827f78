#pragma once

#include <string>
#include <vector>

#include "room/host/room_settings.hpp"
#include "server/storage/archive.hpp"

namespace backstep {

struct RecoveredRoom {
  std::string name;
  ResumedMatch match;
};

struct Recovered {
  RingFile ring;  ///< New and empty.
  std::vector<RecoveredRoom> rooms;
};

/// Brings the files up to date with what the last run left in its ring, and plays each unfinished
/// match to its last tick. One that cannot go on is set aside. It may be killed at any point.
Expected<Recovered> recover(const DataFolder& folder, const GameHandle& game, Archive& archive,
                            EventLog& log, const ServerOptions& options);

}  // namespace backstep
