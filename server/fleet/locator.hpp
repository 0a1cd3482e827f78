#pragma once

#include "server/fleet/fleet_services.hpp"

namespace backstep {

/// What the store says of a match. It has a result or a room, and both until it has been delivered.
struct Whereabouts {
  MatchId match{};
  std::string result;  ///< As text.
  std::optional<StoredRoom> room;

  // These go with `room`.
  MatchOwner owner;
  std::optional<ServerListing> lease;  ///< The owner's.
  Duration lease_left{};
  std::size_t replay_size = 0;
  std::string owner_text;
  std::string room_text;

  [[nodiscard]] bool is_unfinished() const { return result.empty(); }
  /// Whether its owner has been renewing its lease on time.
  [[nodiscard]] bool has_lively_owner() const {
    return lease && lease_left > lease_time - 3 * sync_interval;
  }
};

/// The error is `not_found` if the store knows of no such match.
using Located = std::function<void(Expected<Whereabouts>)>;

/// Calls `done` once, later. `services` must outlive that.
void locate(FleetServices& services, MatchId match, Located done);
/// The same for the match that the query names, or else the latest of its room.
void locate(FleetServices& services, const OutcomeQuery& query, Located done);

}  // namespace backstep
