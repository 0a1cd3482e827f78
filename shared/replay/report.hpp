#pragma once

#include <backstep/error.hpp>

#include "replay/records.hpp"
#include "replay/replay_header.hpp"
#include "sim/match/desync.hpp"

namespace backstep {

/// A desync report file, which docs/replays.md specifies.
struct DesyncReportFile {
  GameIdentity game;  ///< With the server's build.
  std::string room;
  std::int64_t unix_seconds = 0;
  Desync desync;

  [[nodiscard]] ReplayHeader header() const { return {game, desync.match, room, unix_seconds}; }
};

/// The whole file. It compresses two states, so keep it off the tick.
Buffer encode_report(const DesyncReportFile& report);

/// Takes a reader of `report_format`, and passes on its error. The contents are untrusted.
Expected<DesyncReportFile> read_report(Expected<RecordReader> reader);

}  // namespace backstep
