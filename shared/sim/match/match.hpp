#pragma once

#include "sim/game/game_call.hpp"
#include "sim/game/game_instance.hpp"
#include "sim/match/snapshot_history.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {

/// A game driven by sealed ticks: the one way in which the server, clients and replays turn
/// records into states, hashes and snapshots. After an error, only start() or restore() make sense.
class Match {
 public:
  static Expected<Match> create(GameHandle game, GameData data, const std::string& options,
                                HistoryBudget budget = {});

  /// Begins at tick 0.
  Expected<> start(const MatchSetup& setup);
  /// Begins a new match, with nobody seated, from the tick and state of another's snapshot.
  Expected<> start_from(Bytes snapshot);
  /// Goes on from a snapshot, which may be untrusted, and may be one from history().
  Expected<> restore(Bytes snapshot);

  /// Plays the next tick: open(), step() and close().
  Expected<> advance(Bytes record, EventSink* events = nullptr);

  /// Looks whether anything has changed the instance's state since the last tick was closed, and if
  /// so puts it back, and returns true.
  Expected<bool> undo_stray_writes();

  /// Makes the call again, if its argument says how. A call in a tick plays that tick.
  Expected<> repeat(const FatalCall& fatal);

  /// Reads the next tick's inputs into the timeline. `record` must last until close().
  Expected<> open(Bytes record);
  /// Steps the instance, which must hold the state of the tick before.
  Expected<> step(EventSink* events);
  /// Serializes and hashes the instance's state, as that of the open tick.
  Expected<> close(MatchFlags flags);
  /// The same for one who keeps the past instead of history(), and has serialized the state into
  /// `snapshot` behind timeline().saved_size() bytes of room.
  void close_in_place(MatchFlags flags, MutableBytes snapshot);

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] Tick tick() const { return timeline_.tick(); }
  [[nodiscard]] const SnapshotHistory& history() const { return history_; }
  GameInstance& instance() { return instance_; }
  [[nodiscard]] const GameInstance& instance() const { return instance_; }

  /// Of the last closed tick; the bytes stay valid for the next two.
  [[nodiscard]] Bytes snapshot() const { return snapshot_; }
  [[nodiscard]] Bytes state() const { return state_; }
  [[nodiscard]] std::uint64_t hash() const { return hash_; }

 private:
  Match(GameInstance instance, HistoryBudget budget);
  Expected<> begin_at(Tick tick);
  void finish_snapshot(MatchFlags flags, MutableBytes snapshot);
  void show(Bytes snapshot);

  GameInstance instance_;
  Timeline timeline_;
  SnapshotHistory history_;
  Bytes snapshot_;
  Bytes state_;
  std::uint64_t hash_ = 0;
};

}  // namespace backstep
