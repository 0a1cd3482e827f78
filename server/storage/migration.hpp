#pragma once

#include "server/storage/match_store.hpp"

// Converts a data folder of version 1, once. That version had no log: an unfinished match had a
// text file of notes, journal/MATCH.live, and everything went through the ring, in an encoding of
// its own.

namespace backstep {

/// Puts the unfinished matches into `store`, with whatever a `ring` of version 1 holds, which is
/// then left without its buffers. It changes no file, and may be repeated.
void migrate_from_version_1(const DataFolder& folder, std::span<const GameRef> games,
                            MatchStore& store, RingContents& ring);

/// Call once the store has been flushed, and the ring replaced.
void remove_version_1_files(const DataFolder& folder);

}  // namespace backstep
