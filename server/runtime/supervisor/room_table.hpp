#pragma once

#include "server/runtime/supervisor/room_scheduler.hpp"

namespace backstep {

/// All of a supervisor's rooms, by name and by id. It brings each the clients that the listener
/// admits and the reports of its worker.
class RoomTable final : public RoomDirectory, public WorkerPool::Owner {
 public:
  /// The references must outlive it.
  RoomTable(SupervisedRoom::Services services, WorkerPool& workers, const BuildCatalog& builds,
            std::string default_options);

  /// The listener has allowed it. Unless this fails, `opened` is called later.
  Expected<> open(const BuildRef& build, order::Open opening, RoomOpened opened);
  /// Goes on with a room from an earlier run or another server, whatever the limits. Refuses only a
  /// name that is taken.
  Expected<> resume(const std::vector<BuildRef>& builds, const Checkpoint& checkpoint,
                    std::size_t memory = 0);

  /// Null if no room holds the name.
  SupervisedRoom* find(const std::string& name);
  /// Null if there is none, or it has closed.
  SupervisedRoom* find(RoomId id);
  /// As LocalRooms'.
  void stay(RoomId id, bool in_new_epoch);
  void on_stored(RoomId room, MatchId match, const Expected<>& outcome);
  /// In order of their names.
  [[nodiscard]] std::vector<RoomInfo> list() const;
  [[nodiscard]] std::size_t reserved_memory() const { return services_.reserved_memory; }
  [[nodiscard]] std::size_t count_rooms_of(const Build& build) const;
  /// The rooms that are in play, though no worker says so yet.
  [[nodiscard]] std::size_t count_interrupted() const;

  /// Destroys the rooms that have closed, and hands the clients that have no room back.
  void settle(Listener& listener, Instant now);
  /// Tries again to find workers for the rooms that have none.
  void place_waiting_rooms(Instant now);
  /// Once the workers have ended. The matches that are unfinished are left for the next run.
  void close_all();

  [[nodiscard]] std::optional<RoomId> id_of(const std::string& name) const override;
  Expected<> open_for(const Admission& admission, const std::string& name, MatchPlan plan,
                      Instant now) override;
  void enter(const std::string& name, const Admission& admission, Instant now) override;
  [[nodiscard]] std::size_t room_count() const override {
    return rooms_.size() - services_.closed.size();
  }
  [[nodiscard]] std::size_t connection_count() const override { return services_.connections; }

  void on_report(WorkerHandle& worker, Report report) override;
  void on_slow(WorkerHandle& worker, RoomId room) override;
  void on_lost(WorkerHandle& worker, const WorkerLoss& loss) override;

 private:
  struct Declined {
    Admission admission;
    bool is_too_late = false;
  };

  template <class... Arguments>
  SupervisedRoom& add(RoomId id, Arguments&&... arguments);
  void take(SupervisedRoom& room, Report report);

  SupervisedRoom::Services services_;
  const BuildCatalog* builds_;
  std::string default_options_;
  RoomScheduler scheduler_;
  std::map<RoomId, SupervisedRoom> rooms_;
  std::map<std::string, SupervisedRoom*> newest_by_name_;
  std::vector<Declined> declined_;
  bool has_waiting_rooms_ = false;  ///< Perhaps.
};

}  // namespace backstep
