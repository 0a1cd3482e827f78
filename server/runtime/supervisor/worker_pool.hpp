#pragma once

#include <list>
#include <set>

#include "server/net/shared_port.hpp"
#include "server/runtime/builds/build_catalog.hpp"
#include "server/runtime/supervisor/fault.hpp"
#include "server/runtime/supervisor/watchdog.hpp"
#include "server/runtime/supervisor/worker_slots.hpp"

namespace backstep {

enum class WorkerRole : std::uint8_t {
  open,    ///< One of its build's `--threads`, which new rooms go to.
  closed,  ///< It has some rooms that are under suspicion, and takes no more.
  alone,   ///< It has one room.
};

/// What the rooms that are placed on a worker know of it.
struct WorkerHandle {
  BuildRef build;
  WorkerRole role = WorkerRole::open;
  std::unique_ptr<RunningWorker> running;
  std::set<RoomId> rooms;
  std::size_t reserved_memory = 0;  ///< By those.
  /// Whether its rooms come from a worker whose fault no room has been found guilty of.
  std::shared_ptr<bool> is_suspect = std::make_shared<bool>(false);
  std::optional<Fault::Cause> killed_for;
  Instant finish_by = never;

  void send(const Order& order) const { running->send(order); }
  void kill(Fault::Cause cause);
  [[nodiscard]] bool is_dismissed() const { return finish_by != never; }
};

/// How a worker ended that had not been told to.
struct WorkerLoss {
  Fault fault;                           ///< Without a call.
  std::map<RoomId, FatalCall> suspects;  ///< They may have left it already.
  std::optional<Error> unloadable;       ///< If it ended before it could play anything.
  bool lost_ticks = false;               ///< Whether it may have sent some that its ring lacks.
};

/// A supervisor's workers: it starts them, hears them, kills those that hang or take too much
/// memory, and dismisses those that are not needed. Which rooms they get is for its owner to say.
class WorkerPool {
 public:
  class Owner {
   public:
    virtual ~Owner() = default;
    virtual void on_report(WorkerHandle& worker, Report report) = 0;
    virtual void on_slow(WorkerHandle& worker, RoomId room) = 0;
    /// All of its reports have been heard, and it is destroyed afterwards.
    virtual void on_lost(WorkerHandle& worker, const WorkerLoss& loss) = 0;
  };

  struct Config {
    RoomSettings rooms;
    Duration batch_window{};
    std::size_t workers_per_build = 1;
    std::size_t memory_limit = 0;
    std::function<Expected<>()> check_storage;
  };

  /// The references must outlive it.
  WorkerPool(Config config, const BuildCatalog& builds, SharedPort& port, Journal& journal);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;

  Expected<WorkerHandle*> start(const BuildRef& build, WorkerRole role);
  /// The open worker of that build with the fewest rooms, or a new one if there may be more.
  Expected<WorkerHandle*> open_worker_for(const BuildRef& build);

  /// Adds what to wait for. Give the same to serve() afterwards.
  void add_awaited(std::vector<Awaited>& awaited) const;
  /// Passes on what the workers have said, and deals with those that have ended.
  void serve(std::span<const Awaited> awaited, Owner& owner);
  /// Call it once in each of the watchdog's intervals.
  void watch(Instant now, Owner& owner);

  /// Has the workers bring their metrics up to date, and perhaps list their rooms to the owner. It
  /// calls `done` when they have, but waits for no process that is stuck.
  void survey(bool lists_rooms, std::function<void()> done);
  /// Whether a thread is stuck, about which nothing can be done.
  [[nodiscard]] bool has_stuck_thread() const;
  void add_metrics(SupervisorMetrics& metrics) const;

  void drain();
  /// Tells every worker to finish, and starts no more. Within two seconds the pool is empty.
  void finish(Instant now);
  [[nodiscard]] bool empty() const { return workers_.empty(); }
  [[nodiscard]] bool is_finishing() const { return is_finishing_; }
  [[nodiscard]] bool has_processes() const { return builds_->launch().as_process; }

 private:
  struct Entry : WorkerHandle {
    std::uint32_t number = 0;
    std::shared_ptr<MappedFile> vitals;
    Watchdog watchdog;
    std::size_t memory = 0;  ///< When it was last measured.
    /// One for each that it has yet to answer. The last copy of each calls back as it goes.
    std::deque<std::shared_ptr<void>> surveys;
    std::optional<std::size_t> hung_thread;
    std::optional<Error> unloadable;
    bool is_abandoned = false;  ///< A thread that has not finished in time.
  };

  void hear(Entry& worker, Owner& owner);
  void watch(Entry& worker, Instant now, Owner& owner);
  void watch_memory();
  static void dismiss(Entry& worker, Instant now);
  [[nodiscard]] Fault::Cause cause_of(const Entry& worker, ExitStatus status) const;
  WorkerLoss loss_of(Entry& worker, ExitStatus status);
  void bury(Entry& worker, ExitStatus status, Owner& owner);

  Config config_;
  const BuildCatalog* builds_;
  SharedPort* port_;
  std::list<Entry> workers_;
  WorkerSlots slots_;
  std::size_t memory_allowed_;
  WorkerMetrics past_metrics_;
  std::uint64_t workers_lost_ = 0;
  std::uint64_t looks_ = 0;
  const Entry* greediest_ = nullptr;  ///< While memory is short.
  bool is_draining_ = false;
  bool is_finishing_ = false;
};

}  // namespace backstep
