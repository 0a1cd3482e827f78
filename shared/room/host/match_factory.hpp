#pragma once

#include <memory>

#include "room/host/hosted_match.hpp"

// The two ways in which a room comes by a match. Both run the game, and are meant to run off the
// tick: they only read the services, and do not call the observer. Both must outlive the result.

namespace backstep {

using MadeMatch = Expected<std::shared_ptr<HostedMatch>>;

/// Makes a match's first state, or takes it from `load_save` if there is one.
MadeMatch make_new_match(RoomServices& services, RoomObserver& observer, const GameData& data,
                         MatchSetup setup, const std::function<Expected<Buffer>()>& load_save);

/// Brings a match to its last sealed tick. `earlier` is the same from an earlier checkpoint, or
/// null.
MadeMatch make_recovered_match(RoomServices& services, RoomObserver& observer, const GameData& data,
                               Checkpoint& checkpoint, std::shared_ptr<HostedMatch> earlier,
                               Instant now);

/// The most that a match takes: its history, its instance, the copies that are made of a snapshot
/// for clients, the disk and its checkpoint, any keyframes, its ticks and its connections.
std::size_t memory_needed(const RoomServices& services, const Match& match);

/// The refusal of a match for want of that.
Error out_of_memory();

/// A match as far as its first state, for trying options out.
Expected<> try_match_options(const GameHandle& game, const std::string& options);

}  // namespace backstep
