#pragma once

#include <future>
#include <thread>

#include "server/net/handshake_limiter.hpp"
#include "server/platform/job_queue.hpp"
#include "server/runtime/supervisor/fleet_driver.hpp"

namespace backstep {

/// The thread that admits clients, knows every room, and keeps the workers running. It holds the
/// key, runs no game code, and is on the way of no tick.
class Supervisor {
 public:
  struct Config {
    Acceptor::Config admission;
    Listener::Config listener;  ///< But for `finding` and `look_elsewhere`.
    WorkerPool::Config workers;
    std::string default_options;
    std::size_t handshakes_per_second = 0;
    std::optional<FleetDriver::Config> fleet;
  };

  /// What it works with. All of it must outlive it.
  struct Parts {
    const BuildCatalog& builds;
    const DataFolder& folder;
    Journal& journal;
    DesyncReportWriter& desyncs;
    EventLog& log;
  };

  /// How long a caller waits for it, and for a worker.
  static constexpr Duration patience = std::chrono::seconds{2};

  /// `socket` is the port's first.
  Supervisor(const Config& config, const Parts& parts, SharedPort port, Descriptor socket);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor() { stop(); }

  // For any thread.

  /// It runs the jobs before it hears any client.
  void start(std::vector<std::function<void()>> first_jobs);
  /// From now on opens no room, seats no new player and starts no new match.
  void drain();
  /// Ends the workers, which leave the matches under way for the next run. It goes on telling late
  /// clients their outcomes.
  void end_workers();
  /// Then tells its fleet, if it has one, that it has gone. It waits a moment for the store.
  void leave_fleet();
  /// Ends the workers, and then the thread, and closes the port.
  void stop();

  /// Has `question` called on the supervisor's thread with a function that takes the answer, and
  /// waits for that. If the answer is `timed_out` or `closed`, the question has had no effect,
  /// unless it took `grace` longer than `patience` over it.
  template <class T>
  Expected<T> ask(std::function<void(std::function<void(Expected<T>)>)> question,
                  Duration grace = {}) {
    const auto promise = std::make_shared<std::promise<Expected<T>>>();
    std::future<Expected<T>> answer = promise->get_future();
    const Instant expires = steady_now() + patience;
    const bool is_posted = jobs_.post([question = std::move(question), promise, expires] {
      if (steady_now() >= expires) return promise->set_value(worker_is_stuck());
      question([promise](Expected<T> given) { promise->set_value(std::move(given)); });
    });
    if (!is_posted) return Error{ErrorCode::closed, "the server has stopped"};
    if (answer.wait_until(expires + grace) == std::future_status::ready) return answer.get();
    return worker_is_stuck();
  }

  /// Has the workers bring their figures up to date, and then calls `read` on the supervisor's
  /// thread.
  template <class T>
  Expected<T> survey(bool lists_rooms, std::function<T()> read) {
    return ask<T>([this, lists_rooms, read = std::move(read)](auto answer) {
      if (workers_.has_stuck_thread()) return answer(worker_is_stuck());
      workers_.survey(lists_rooms, [read, answer] { answer(read()); });
    });
  }

  Expected<SupervisorMetrics> metrics() {
    return survey<SupervisorMetrics>(false, [this] { return known_metrics(); });
  }

  [[nodiscard]] bool is_in_fleet() const { return fleet_ != nullptr; }

  // For its own thread.

  /// There must be one.
  Fleet& fleet() { return fleet_->fleet(); }
  RoomRecorder& recorder() {
    return fleet_ ? static_cast<RoomRecorder&>(fleet().replicator()) : *journal_;
  }
  Listener& listener() { return listener_; }
  RoomTable& rooms() { return rooms_; }

 private:
  void run();
  void take_turn();
  void receive(Instant now);
  void log_drops(Instant now);
  std::unique_ptr<FleetDriver> make_fleet(const Config& config, const Parts& parts);
  Listener::Config with_finders(Listener::Config config);
  [[nodiscard]] SupervisorMetrics known_metrics() const;

  EventLog* log_;
  Journal* journal_;
  std::optional<SharedPort> port_;
  std::optional<BatchSocket> socket_;
  JobQueue jobs_;
  JobThread finder_;  ///< Of the outcomes that late clients ask for.
  HandshakeLimiter handshakes_;
  std::unique_ptr<FleetDriver> fleet_;
  RoomReporter reporter_;
  DataCopies data_copies_;
  WorkerPool workers_;
  RoomTable rooms_;
  Listener listener_;

  std::vector<Awaited> awaited_;
  std::uint64_t rate_limited_ = 0;
  Instant watch_at_;
  Instant log_drops_at_;
  DropCounts logged_drops_;
  std::promise<void> workers_ended_;
  std::shared_future<void> have_workers_ended_ = workers_ended_.get_future();
  bool has_ended_workers_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace backstep
