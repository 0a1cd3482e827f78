#pragma once

#include <memory>

#include "room/host/hosted_match.hpp"

// The two ways in which a room comes by a match. Both run the game. `services` and `observer` must
// outlive the result.

namespace backstep {

/// Makes a match's first state. It takes the plan's seed and saved game, which serve once. Fails
/// with `room_full` if the server has no memory or storage for it.
Expected<std::shared_ptr<HostedMatch>> make_new_match(RoomServices& services,
                                                      RoomObserver& observer, const GameData& data,
                                                      MatchPlan& plan);

/// Brings a match to its last sealed tick. It is not held to the server's limits, as it was within
/// them when it began.
Expected<std::shared_ptr<HostedMatch>> make_recovered_match(RoomServices& services,
                                                            RoomObserver& observer,
                                                            const GameData& data,
                                                            Checkpoint& checkpoint, Instant now);

/// A match as far as its first state, for trying options out. It is held to no limit.
Expected<> try_match_options(const GameHandle& game, const std::string& options);

}  // namespace backstep
