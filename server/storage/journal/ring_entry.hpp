#pragma once

#include <functional>

#include "server/storage/journal/ring.hpp"
#include "sim/match/match_setup.hpp"

namespace backstep {

/// What a worker puts into its ring buffer, on the way to a match's replay.
struct RingEntry {
  enum class Kind : std::uint8_t {
    tick,
    snapshot,
    interim_snapshot,  ///< Only for the checkpoint in memory, which then has few ticks to play
                       ///< again.
  };

  MatchId match{};
  Kind kind = Kind::tick;
  Tick tick;
  std::uint64_t digest = 0;
  Bytes bytes;  ///< The tick's record, or the snapshot.
  std::uint64_t hash = 0;
};

/// False if the buffer has no room. It allocates nothing.
[[nodiscard]] bool push_entry(RingBuffer buffer, const RingEntry& entry);

/// The entries point into `bytes`. False if it stopped at one that is damaged.
bool read_entries(Bytes bytes, const std::function<void(const RingEntry&)>& take);

}  // namespace backstep
