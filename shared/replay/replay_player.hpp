#pragma once

#include <functional>

#include "replay/replay_file.hpp"
#include "sim/match/match.hpp"

namespace backstep {

/// Resimulates a replay, and compares every tick that it plays with the recorded digest. After an
/// error, only seek() makes sense.
class ReplayPlayer {
 public:
  /// Refuses a game, or game data, other than the recording's. Begins at the first tick.
  static Expected<ReplayPlayer> create(GameHandle game, ReplayFile file);

  /// Goes to `tick`, by way of the nearest snapshot, or of the present tick if that is nearer. For
  /// a tick that the replay lacks, it goes to the last one before, or else to the first.
  Expected<> seek(Tick tick);

  /// Plays the next tick; or at a gap, loads the snapshot that follows. Not for use at_end().
  Expected<> advance(EventSink* events = nullptr);

  [[nodiscard]] bool at_end() const { return match_.tick() == file_.last_tick(); }
  /// Whether advance() would load a snapshot.
  [[nodiscard]] bool at_gap() const;

  [[nodiscard]] Tick tick() const { return match_.tick(); }
  [[nodiscard]] const Match& match() const { return match_; }
  Match& match() { return match_; }
  [[nodiscard]] const ReplayFile& file() const { return file_; }
  ReplayFile& file() { return file_; }

 private:
  ReplayPlayer(ReplayFile file, Match match) : file_(std::move(file)), match_(std::move(match)) {}
  Expected<> load(std::size_t chapter);

  ReplayFile file_;
  Match match_;
  bool sound_ = false;  ///< Whether `match_` holds the recorded state of its tick.
};

/// A match for the game and options of a file, with no state yet. Refuses a game, or game data,
/// other than the file's.
Expected<Match> create_match_for(GameHandle game, const ReplayHeader& header);

/// Plays all of a replay, and checks every digest, every snapshot and the result. `on_tick` sees
/// each tick's state, the first included.
Expected<> verify(ReplayPlayer& player, const std::function<void(const Match&)>& on_tick = {});

}  // namespace backstep
