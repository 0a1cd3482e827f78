#pragma once

#include <deque>
#include <functional>
#include <map>

#include "room/host/checkpoint.hpp"
#include "server/storage/journal/ring_entry.hpp"

namespace backstep {

/// The checkpoint of each unfinished match, kept in memory as its ticks come in. A room whose
/// worker is lost goes on from here, and so waits for no disk.
class CheckpointCache {
 public:
  /// Of a match's last sealed tick.
  struct Hashes {
    std::uint64_t digest = 0;
    std::uint64_t hash = 0;
  };

  struct Latest {
    Checkpoint checkpoint;
    std::optional<Hashes>
        hashes;  ///< Unknown if it came from a file, and has not been played since.
  };

  /// The checkpoint will reach back at least `span` ticks, once the match has had so many.
  void put(Checkpoint checkpoint, std::int64_t span);
  void erase(MatchId match) { matches_.erase(match); }

  // These do nothing for a match that is not here.
  void update(const RoomRecord& room);
  void set_hashes(MatchId match, Hashes hashes);
  void add(const RingEntry& entry);

  [[nodiscard]] std::optional<Latest> find(MatchId match) const;

  /// The digest is the low half.
  using VisitTick = std::function<void(Tick tick, Bytes record, std::uint32_t digest)>;
  /// Visits the ticks after `last`. False, with none visited, unless it has them all.
  [[nodiscard]] bool read_ticks(MatchId match, Tick last, const VisitTick& visit) const;

 private:
  /// A snapshot, and the ticks up to the next.
  struct Chapter {
    Tick first;
    Buffer snapshot;
    Buffer ticks;  ///< Each is the low half of its digest, its record's size and its record.
    bool is_the_start = false;

    void append(Bytes record, std::uint32_t digest);
  };

  struct CachedMatch {
    RoomRecord room;
    std::int64_t span = 0;
    std::deque<Chapter> chapters;
    Tick last;
    std::optional<Hashes> hashes;
  };

  std::map<MatchId, CachedMatch> matches_;
};

}  // namespace backstep
