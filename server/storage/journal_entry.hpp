#pragma once

#include <functional>
#include <variant>

#include <backstep/server/rooms.hpp>

#include "server/storage/ring.hpp"

// What workers put into the ring. Only the same machine ever reads it, within one boot.

namespace backstep {
namespace journal_entry {

struct Begin {
  MatchSetup setup;
  std::string room;
  std::int64_t unix_seconds = 0;
  Bytes snapshot;
};

struct Sealed {
  Tick tick;
  std::uint64_t digest = 0;
  Bytes record;
};

struct Snapshot {
  Bytes snapshot;
};

}  // namespace journal_entry

/// A player's entry says that they joined, and a result that the match has ended.
using JournalEntry = std::variant<journal_entry::Begin, journal_entry::Sealed,
                                  journal_entry::Snapshot, MatchResult::Player, MatchResult>;

/// False if the lane has no room. A sealed tick or a snapshot takes no allocation.
[[nodiscard]] bool push_entry(RingBuffer lane, MatchId match, const JournalEntry& entry);

/// The entries point into `bytes`. False if it stopped at one that is damaged.
bool read_entries(Bytes bytes, const std::function<void(MatchId, const JournalEntry&)>& take);

}  // namespace backstep
