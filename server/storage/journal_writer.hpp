#pragma once

#include <deque>
#include <optional>

#include "replay/replay_encoder.hpp"
#include "room/host/room_events.hpp"
#include "server/storage/journal_entry.hpp"

namespace backstep {

/// A worker's end of its lane. A result waits here until there is room for it.
class JournalWriter {
 public:
  explicit JournalWriter(RingBuffer lane) : lane_(lane) {}

  RingBuffer& lane() { return lane_; }

  /// `closes_gap` if the match ended with ticks that found no room. False if too many are waiting.
  [[nodiscard]] bool push_result(MatchResult result, bool closes_gap);
  void retry_results();

 private:
  struct Waiting {
    JournalEntry result;
    bool closes_gap = false;
  };

  RingBuffer lane_;
  std::deque<Waiting> waiting_;
};

/// Puts one match into the ring. When the ring is full it skips ticks, and goes on from a snapshot.
class MatchJournal {
 public:
  MatchJournal(RingBuffer lane, const std::string& room, const room_event::MatchStarted& started,
               std::uint32_t tick_rate);

  [[nodiscard]] MatchId match() const { return begin_.setup.id; }
  [[nodiscard]] bool in_gap() const { return in_gap_; }

  void add(const SealedTick& tick);
  void add(const MatchResult::Player& player);

 private:
  void restart(Tick tick, Bytes snapshot);
  void set_gap(bool in_gap);

  RingBuffer lane_;
  journal_entry::Begin begin_;
  SnapshotSchedule snapshots_;
  bool begun_;
  bool in_gap_ = false;
};

}  // namespace backstep
