#pragma once

#include "server/fleet/local_rooms.hpp"
#include "server/runtime/builds/data_copies.hpp"
#include "server/runtime/supervisor/request_queue.hpp"
#include "server/runtime/supervisor/room_reporter.hpp"
#include "server/runtime/supervisor/worker_pool.hpp"

namespace backstep {

/// Told once whether a new room has its first match, and which.
using RoomOpened = std::function<void(Expected<MatchId>)>;

/// A room as its supervisor knows it: all that it takes to carry the room from one worker to the
/// next, with its clients and what it has been asked. Which worker that is, it does not decide.
class SupervisedRoom {
 public:
  /// What a supervisor's rooms share.
  struct Services {
    Journal& journal;
    RoomReporter& reporter;
    DataCopies& data_copies;
    std::function<Expected<>()> check_storage;
    /// Any thread may call this. It has on_stored() of that room called, if it is still there.
    std::function<void(RoomId, MatchId, Expected<>)> pass_on_stored;
    std::size_t memory_limit = 0;
    std::size_t reserved_memory = 0;
    std::size_t connections = 0;
    std::vector<RoomId> closed;  ///< For their owner to take the clients of, and destroy.
  };

  /// `services` must outlive it. `opened` may be empty.
  SupervisedRoom(Services& services, const BuildRef& build, order::Open opening, RoomOpened opened);
  /// For a match that the journal has adopted, or a provisional checkpoint. It tries the builds in
  /// turn.
  SupervisedRoom(Services& services, std::vector<BuildRef> builds, const Checkpoint& checkpoint,
                 std::size_t memory);
  SupervisedRoom(const SupervisedRoom&) = delete;
  SupervisedRoom& operator=(const SupervisedRoom&) = delete;

  [[nodiscard]] RoomId id() const { return id_; }
  [[nodiscard]] const std::string& name() const { return info_.name; }
  [[nodiscard]] bool holds_its_name() const { return holds_its_name_; }
  [[nodiscard]] bool is_by_backend() const { return is_by_backend_; }
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] bool has_live_match() const {
    return stage_ == MatchStage::live || stage_ == MatchStage::resuming;
  }
  /// Whether its players were in the middle of a match when it lost its worker, and still wait.
  [[nodiscard]] bool is_interrupted() const {
    return is_interrupted_ && has_live_match() && !clients_.empty();
  }
  [[nodiscard]] const BuildRef& build() const { return builds_[build_]; }
  /// Null while it has none.
  [[nodiscard]] WorkerHandle* worker() const { return worker_; }
  [[nodiscard]] RoomReporter::Subject subject() const {
    return {info_.name, *build(), has_live_match() ? match() : MatchId{}};
  }
  /// As of its worker's last survey.
  [[nodiscard]] const RoomInfo& info() const { return info_; }

  // From clients and the backend.

  void admit(const Admission& admission);
  /// Calls `done` once. If that has not happened by `expires`, the action is never carried out.
  void act(RoomAction action, Instant expires, RequestQueue::Done done);

  // From its worker, and the journal.

  /// Whether a sound worker could report this now. One whose memory a game has damaged may not be.
  [[nodiscard]] bool expects(const RoomEvent& event) const;
  /// It must be expected.
  void on_event(RoomEvent event);
  void on_stored(MatchId match, const Expected<>& outcome);
  void on_acted(const report::Acted& acted);
  void on_listed(RoomInfo info);
  /// The client that the worker did not take, if it is known.
  std::optional<Admission> on_declined(const report::Declined& declined);

  // Moving

  /// Has `worker` open or resume the room, and recall its clients.
  void place(WorkerHandle& worker);
  /// Its worker has lost it. It closes unless it has a match to go on with, or its first to make.
  /// `under_way` is a call that it is to make again.
  void unplace(bool lost_ticks, std::optional<FatalCall> under_way = {});
  /// The last tick that was sealed; or without a match, the one before the first.
  [[nodiscard]] Tick last_tick() const;
  /// Whether a worker of this run has had its match under way.
  [[nodiscard]] bool has_run() const { return has_run_; }
  /// Drops the call that it was to make again. False if there was none.
  bool drop_retry() { return std::exchange(retry_, std::nullopt).has_value(); }
  /// Goes on to the next build that might play its match. After the last, it goes back to the first
  /// and returns false.
  bool try_next_build();

  // In a fleet. These are as LocalRooms'.

  [[nodiscard]] LocalRooms::Presence presence() const;
  void take_over(Checkpoint checkpoint);
  void set_fallbacks(std::vector<ServerAddresses> servers);
  void depart(const ServerAddresses& server);
  [[nodiscard]] std::optional<Baton> baton() const;
  void stay(bool in_new_epoch);
  void let_go();
  /// Whether it has left its last worker by departing.
  [[nodiscard]] bool has_departed() const { return departed_.has_value(); }
  /// Whether it is to get no worker until it is told to stay.
  [[nodiscard]] bool awaits_handover() const { return has_departed() && course_ == Course::moving; }

  // Ending, while it is unplaced.

  /// Ends its match as `game_failed`.
  void end_for(Fault fault);
  /// Sets its match aside, or refuses whoever has opened it if it has none.
  void give_up(const Error& why);

  /// At any time. Its match, if it has one, is left as it is.
  void close();
  struct Clients {
    std::vector<Admission> admissions;
    std::optional<Error> refusal;  ///< Otherwise each may look for another room, or its outcome.
  };
  /// Once it has closed.
  Clients take_clients();

  FaultRecord faults;
  bool needs_own_worker = false;
  bool is_known_to_be_slow = false;
  int failed_workers = 0;  ///< That never got as far as playing it, since one last did.
  Instant place_at;        ///< It gets no worker before this.
  /// Whether the fault that it is suspected of is still unexplained.
  std::shared_ptr<bool> suspicion;

 private:
  enum class MatchStage : std::uint8_t {
    none,
    storing,    ///< Nobody has been told of it.
    preparing,  ///< Another server has it, and a worker is playing its provisional checkpoint.
    standing_by,
    resuming,  ///< A worker is playing its checkpoint again, or will.
    live,
    over,
  };

  enum class Course : std::uint8_t { staying, moving, leaving };

  [[nodiscard]] MatchId match() const { return record_.setup.id; }
  void save_changes(RoomRecord changed);
  void open_match(room_event::MatchOpened opened);
  void keep_data(const DataFiles& files);
  void note(const RoomEvent& event);
  [[nodiscard]] Checkpoint checkpoint_to_resume();
  void begin_epoch();
  Journal::Stored receipt() const;
  void reserve(std::size_t memory);
  void answer(Expected<MatchId> outcome);
  void send_requests();
  void leave_worker();

  Services* services_;
  RoomId id_;
  RoomInfo info_;
  bool is_by_backend_;
  bool holds_its_name_ = true;
  bool is_closed_ = false;
  bool has_run_ = false;
  bool has_started_ = false;  ///< Its match.
  bool is_interrupted_ = false;
  std::vector<BuildRef> builds_;
  std::size_t build_ = 0;
  WorkerHandle* worker_ = nullptr;
  std::size_t memory_ = 0;

  std::optional<order::Open> opening_;  ///< Until its first match is stored.
  RoomOpened opened_;
  std::optional<Error> failure_;  ///< Why it could not open.
  RoomRecord record_;             ///< Of its latest match.
  std::vector<DataCopies::Hold> data_copies_;
  MatchStage stage_ = MatchStage::none;
  std::optional<FatalCall> retry_;
  WaitingCommands commands_;
  std::optional<EndReason> ending_;

  std::unique_ptr<Checkpoint> provisional_;  ///< Until a worker has it.
  std::vector<ServerAddresses> fallbacks_;
  Course course_ = Course::staying;
  std::optional<room_event::Departed> departed_;

  std::map<std::uint64_t, Admission> clients_;  ///< By serial.
  RequestQueue requests_;
};

}  // namespace backstep
