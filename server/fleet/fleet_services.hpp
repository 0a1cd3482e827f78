#pragma once

#include "server/fleet/local_rooms.hpp"
#include "server/fleet/store/keys.hpp"
#include "server/fleet/store/transaction.hpp"
#include "server/storage/journal/journal.hpp"

namespace backstep {

/// A server's rooms may be taken over once it has not renewed its lease for this long.
inline constexpr Duration lease_time = std::chrono::milliseconds{1500};
/// How often it renews that, and sends its rooms' ticks. A failover loses up to this much play.
inline constexpr Duration sync_interval = std::chrono::milliseconds{250};

/// What a server's part in a fleet works with. The references must outlive it.
struct FleetParts {
  std::uint64_t fleet = 0;  ///< The same for all servers of one fleet.
  ServerAddresses addresses;
  /// How long the rooms of a server that has vanished wait for a client, before they are taken over
  /// without one.
  Duration orphan_time{};

  LocalRooms& rooms;
  Journal& journal;
  const DataFolder& folder;
  EventLog& log;
  Entropy& entropy;
  std::function<Instant()> now;
  Executor reading = run_at_once;  ///< Of files.
  /// Any thread may call this. It has the job run on the fleet's thread, unless that has stopped.
  Executor post;
  /// Whether a match's replay has yet to reach the bucket. It may be empty.
  std::function<bool(MatchId)> awaits_upload;
};

/// What all of that part's components share.
struct FleetServices : FleetParts {
  explicit FleetServices(FleetParts parts) : FleetParts(std::move(parts)) {}

  ServerId self = entropy.draw<ServerId>();
  StoreKeys keys{fleet};
  StoreQueue store;
  FleetMetrics metrics;
};

inline Error store_is_down() { return {ErrorCode::timed_out, "the fleet's store does not answer"}; }

/// For the log.
inline LogFields fields_of(const RoomRecord& room) {
  return {{"room", room.name}, {"match", DataFolder::name(room.setup.id)}};
}

}  // namespace backstep
