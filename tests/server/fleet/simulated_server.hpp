#pragma once

#include "server/fleet/fleet.hpp"
#include "server/storage/recovery.hpp"
#include "server/storage/results/post_queue.hpp"
#include "tests/server/fleet/store_model.hpp"
#include "tests/support/disk/simulated_disk.hpp"
#include "tests/support/scene/scene.hpp"

namespace backstep::testing {

/// The digest of every tick that any server has sealed, by match, epoch and tick.
using Histories = std::map<std::tuple<MatchId, std::uint32_t, Tick>, std::uint64_t>;

/// What the servers of a simulated fleet share.
struct FleetWorld {
  Simulator& simulator;
  HostConfig config;
  StoreModel store;
  Instant store_down_until;
  Duration store_delay = 300us;  ///< Each way.
  Histories histories;
  std::vector<std::string> second_histories;  ///< Each tick that has been sealed in two ways.
};

/// One server of a fleet: its real rooms, storage and Fleet, on a simulated disk and with a
/// modelled way to the store. It stands in for the supervisor and for all the threads.
class SimulatedServer final : public SimulatedMachine, private LocalRooms, private DatagramSink {
 public:
  /// It has been started. `world` must outlive it.
  SimulatedServer(FleetWorld& world, const Address& address, std::uint64_t seed);
  ~SimulatedServer() override;

  void start();
  void kill();
  void cut_power();
  /// It dies, and its next start has an empty disk.
  void vanish();
  /// As SIGTERM. It stops by itself once it has no room, or after the drain time.
  void terminate();
  void freeze(Duration duration) { frozen_until_ = now() + duration; }
  /// A batch that is on its way then may still reach the store, long after it has been given up on.
  void cut_from_store(Duration duration) { cut_from_store_until_ = now() + duration; }
  void cut_from_clients(Duration duration) { cut_from_clients_until_ = now() + duration; }

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] bool is_running() const { return run_ != nullptr; }
  [[nodiscard]] bool is_awake() const { return is_running() && now() >= frozen_until_; }
  /// Since when it has been awake and in reach of the store, if it is.
  [[nodiscard]] Instant is_well_since() const;

  // While it is running.
  Host& host();
  Fleet& fleet();
  Journal& journal();
  ResultStore& results() { return journal().store().results(); }
  PostQueue& posts();
  /// The replay, if all of it plays to its own digests.
  [[nodiscard]] Expected<ReplayFile> verified_replay(MatchId match) const;

  void receive(const Address& from, MutableBytes datagram) override;
  void advance() override;
  [[nodiscard]] Instant deadline() const override;

 private:
  class Observer;
  struct Run;
  struct Trip;

  [[nodiscard]] Instant now() const { return world_->simulator.now(); }
  void recover_rooms(Recovered& recovered);
  void carry_batches();
  void flush_journal();
  void resume_those_that_stay();
  void go_on_terminating();

  void send(const Address& to, Bytes datagram) override;
  Listener& listener() override { return host().listener(); }
  [[nodiscard]] ServerListing listing() const override;
  [[nodiscard]] Presence presence(RoomId id) const override;
  [[nodiscard]] Expected<GameRef> check_room(const StoredRoom& room, Load promised) const override;
  Expected<> resume(const GameRef& game, Checkpoint checkpoint, std::size_t memory) override;
  void set_fallbacks(RoomId id, std::vector<ServerAddresses> servers) override;
  void depart(RoomId id, const ServerAddresses& server) override;
  [[nodiscard]] std::optional<Baton> baton(RoomId id) const override;
  void stay(RoomId id, bool in_new_epoch) override;
  void let_go(RoomId id) override;
  void act(RoomId id, RoomAction action, std::function<void(Expected<>)> done) override;

  FleetWorld* world_;
  Address address_;
  SeededEntropy entropy_;
  GameRef game_;
  std::unique_ptr<SimulatedDisk> disk_;
  std::optional<DataFolder> folder_;
  std::unique_ptr<Run> run_;
  std::multimap<Instant, std::vector<Transaction>> stray_batches_;
  Instant started_at_;
  Instant frozen_until_;
  Instant cut_from_store_until_;
  Instant cut_from_clients_until_;
};

}  // namespace backstep::testing
