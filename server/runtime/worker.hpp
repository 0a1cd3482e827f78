#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <thread>

#include "room/host/host.hpp"
#include "server/net/batch_socket.hpp"
#include "server/net/handshake_limiter.hpp"
#include "server/runtime/room_reporter.hpp"

namespace backstep {

/// A thread that runs one Host over one socket. On the way of a tick it takes no lock and
/// allocates nothing.
class Worker {
 public:
  struct Config {
    HostConfig host;
    ReportSinks sinks;
    Duration batch_window{};
    std::size_t handshakes_per_second = 0;
    std::function<Worker&(const std::string& room)> owner_of;
  };

  Worker(Config config, BatchSocket socket);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  void start();
  /// As the host's, before any question that is asked afterwards.
  void drain();
  /// Suspends the rooms, ends the thread and closes the socket.
  void stop();

  /// Runs `question`, which returns an Expected, on the worker's thread, and waits for the answer.
  /// After `timed_out` or `closed`, the question has not been run, and never will be.
  template <class Question>
  std::invoke_result_t<Question, Worker&> ask(Question question) {
    struct Task {
      std::packaged_task<std::invoke_result_t<Question, Worker&>(Worker&)> run;
      std::atomic_flag is_claimed;  ///< By the worker to run it, or by the asker to give up.
    };
    if (stopped_) return Error{ErrorCode::closed, "the server has stopped"};
    const auto task = std::make_shared<Task>(decltype(Task::run)(std::move(question)));
    auto answer = task->run.get_future();
    const bool is_posted = post([this, task] {
      if (!task->is_claimed.test_and_set()) task->run(*this);
    });
    if (is_posted) answer.wait_for(std::chrono::seconds{2});
    if (task->is_claimed.test_and_set()) return answer.get();
    return Error{ErrorCode::timed_out, "a worker is stuck or overloaded, and does not answer"};
  }

  // For the worker's own thread, or before it starts.

  Host& host() { return host_; }
  /// Unless this fails, `opened` is called later, on the worker's thread.
  Expected<> open_room(const std::string& name, MatchPlan plan, RoomOpened opened);
  WorkerMetrics metrics();

 private:
  class Loop;

  [[nodiscard]] bool post(std::function<void()> job);
  HostConfig host_config();
  [[nodiscard]] Instant deadline() const { return std::min(host_.deadline(), housekeeping_at_); }
  std::size_t take_turn();
  void receive(const Datagram& datagram, Instant now, std::int64_t unix_seconds);
  void do_housekeeping(Instant now);
  [[nodiscard]] HostCounters host_counters() const;

  Config config_;
  std::optional<BatchSocket> socket_;
  WorkerMetrics metrics_;
  HandshakeLimiter handshakes_;
  std::uint64_t rate_limited_ = 0;
  RoomOpened next_opened_;  ///< For the room that is being opened.
  Host host_;

  Instant turn_began_;
  Instant housekeeping_at_;
  Instant log_drops_at_;
  DropCounts logged_drops_;

  std::atomic<std::size_t> posted_ = 0;
  std::atomic<bool> stopped_ = false;
  std::unique_ptr<Loop> loop_;
  std::thread thread_;
};

}  // namespace backstep
