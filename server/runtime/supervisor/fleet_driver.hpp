#pragma once

#include "server/fleet/fleet.hpp"
#include "server/fleet/redis/redis_connection.hpp"
#include "server/platform/job_queue.hpp"
#include "server/runtime/supervisor/room_table.hpp"

namespace backstep {

/// Runs a Fleet on a supervisor's thread: it shows it the supervisor's rooms, and takes its
/// transactions to the store on a thread of its own.
class FleetDriver final : private LocalRooms {
 public:
  struct Config {
    StoreUrl store;
    std::uint64_t fleet = 0;
    ServerAddresses addresses;
    Duration orphan_time{};
    std::size_t max_rooms = 0;
    std::size_t max_connections = 0;
    std::size_t memory_limit = 0;
    std::function<bool(MatchId)> awaits_upload;
  };

  /// All of it must outlive it. It uses the last two only once it advances.
  struct Parts {
    const BuildCatalog& builds;
    const DataFolder& folder;
    Journal& journal;
    EventLog& log;
    JobQueue& jobs;
    RoomTable& rooms;
    Listener& listener;
  };

  FleetDriver(const Config& config, const Parts& parts);
  ~FleetDriver() override { finish(); }

  Fleet& fleet() { return fleet_; }
  /// Call it on each turn.
  void advance();
  /// Ends its threads. Any thread may call it, once the supervisor's has ended.
  void finish();

 private:
  [[nodiscard]] std::vector<BuildRef> builds_with(std::uint64_t fingerprint,
                                                  const std::string& revision) const;

  Listener& listener() override { return parts_.listener; }
  [[nodiscard]] ServerListing listing() const override;
  [[nodiscard]] Presence presence(RoomId id) const override;
  [[nodiscard]] Expected<GameRef> check_room(const StoredRoom& room, Load promised) const override;
  Expected<> resume(const GameRef& game, Checkpoint checkpoint, std::size_t memory) override;
  void set_fallbacks(RoomId id, std::vector<ServerAddresses> servers) override;
  void depart(RoomId id, const ServerAddresses& server) override;
  [[nodiscard]] std::optional<Baton> baton(RoomId id) const override;
  void stay(RoomId id, bool in_new_epoch) override { parts_.rooms.stay(id, in_new_epoch); }
  void let_go(RoomId id) override;
  void act(RoomId id, RoomAction action, std::function<void(Expected<>)> done) override;

  Parts parts_;
  std::size_t max_rooms_;
  std::size_t max_connections_;
  std::size_t memory_limit_;
  RedisConnection connection_;
  JobThread store_thread_;
  JobThread reader_;
  Fleet fleet_;
};

}  // namespace backstep
