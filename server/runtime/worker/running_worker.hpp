#pragma once

#include <thread>

#include "server/platform/child_process.hpp"
#include "server/runtime/worker/worker_main.hpp"

namespace backstep {

/// How a server runs its workers.
struct WorkerLaunch {
  FindGame find_game;  ///< For threads. A process has its own.
  /// Whether each is a run of this program, with `worker_argument`; or else a thread.
  bool as_process = false;
};

/// A worker from the outside: its process or thread, and the pipe to it.
class RunningWorker {
 public:
  /// A process dies with the calling thread. `label` is for `ps`.
  static Expected<std::unique_ptr<RunningWorker>> start(const WorkerLaunch& launch,
                                                        const std::string& label,
                                                        WorkerResources resources);
  RunningWorker(const RunningWorker&) = delete;
  RunningWorker& operator=(const RunningWorker&) = delete;
  /// Kills a process. A thread that has not ended is left to do so by itself.
  ~RunningWorker();

  MessagePipe& pipe() { return pipe_; }
  void send(const Order& order) { pipe_.send(encode_order(order)); }

  /// Null for a thread.
  ChildProcess* process() { return process_ ? &*process_ : nullptr; }
  /// Does nothing to a thread.
  void kill();
  /// Nothing while it runs. Receive what is in the pipe first, and again afterwards.
  std::optional<ExitStatus> exit_status();

 private:
  explicit RunningWorker(Descriptor end) : pipe_(std::move(end)) {}

  MessagePipe pipe_;
  std::optional<ChildProcess> process_;
  std::thread thread_;
  bool is_killed_ = false;
};

/// Has a worker load a game and describe it. That may take a minute, unless `is_cancelled` is set.
Expected<GameDescription> probe_game(const WorkerLaunch& launch, const order::Probe& probe,
                                     const std::atomic<bool>& is_cancelled);

}  // namespace backstep
