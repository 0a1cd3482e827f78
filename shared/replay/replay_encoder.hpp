#pragma once

#include <backstep/match_end.hpp>

#include "replay/replay_header.hpp"
#include "sim/game/game_call.hpp"

namespace backstep {

/// Says which ticks' snapshots a replay should hold. It is apart from the encoder so that the
/// thread that plays the match can ask it, and copy only those.
class SnapshotSchedule {
 public:
  /// Seeking resimulates at most this long, unless the state is too large for that.
  static constexpr std::int64_t least_seconds = 10;
  /// What snapshots may add to a file, before compression.
  static constexpr std::int64_t bytes_per_second = 128 << 10;

  /// `last` is the tick of the newest snapshot in the file.
  SnapshotSchedule(std::uint32_t tick_rate, Tick last) : tick_rate_(tick_rate), last_(last) {}

  [[nodiscard]] bool due(Tick tick, std::size_t snapshot_size) const;
  void taken(Tick tick) { last_ = tick; }

 private:
  std::int64_t tick_rate_;
  Tick last_;
};

/// Turns a match into the bytes of a replay file, which docs/replays.md specifies. It does no I/O:
/// the caller appends what take() returns.
class ReplayEncoder {
 public:
  /// Begins a file, at the tick of `snapshot`.
  static ReplayEncoder start(const ReplayHeader& header, Bytes snapshot);
  /// Goes on with a file that has been cut to ReplayFile::whole_size(), after its last tick.
  static ReplayEncoder resume(Tick last_tick) { return ReplayEncoder(last_tick); }

  /// Adds the tick after last_tick(). Any other is left out, and gives false: after a gap, only a
  /// snapshot lets the file go on.
  bool tick(Tick tick, Bytes record, std::uint64_t digest);

  /// Compresses and adds a snapshot, whose tick becomes last_tick(). A later tick leaves a gap; an
  /// earlier one withdraws the ticks after it.
  void snapshot(Bytes snapshot);

  /// Notes that the match goes on in a new epoch.
  void epoch(std::uint32_t epoch);

  /// Notes the call that failed after last_tick(). It goes before end(), and is withdrawn if the
  /// match goes on. An argument larger than any tick record is left out, with its `in_tick`.
  void fatal_call(const FatalCall& fatal);

  /// Nothing may follow.
  void end(const MatchEnd& end);

  /// All that was added since the last call, as whole records. The ticks between two calls share a
  /// record, so each call that has any costs about 16 bytes.
  [[nodiscard]] Buffer take();

  [[nodiscard]] Tick last_tick() const { return last_tick_; }

 private:
  explicit ReplayEncoder(Tick last_tick) : last_tick_(last_tick) {}
  void close_run();

  Buffer out_;
  Buffer run_;  ///< The ticks that are not yet in a record.
  Tick last_tick_;
};

}  // namespace backstep
