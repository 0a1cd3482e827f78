#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <backstep/types.hpp>

namespace backstep {

/// Names the calling thread.
void name_thread(const char* name);

/// Names the calling thread, and has it give way to a worker that wants the same core. It still
/// gets a tenth of that core, so it never starves.
void become_background_thread(const char* name);

/// Background threads that begin jobs in order. Whoever posts one never waits for another to run.
class JobThread {
 public:
  /// `name` is what `top` shows: at most 15 characters. Each thread begins with `prepare`.
  JobThread(const char* name, std::size_t capacity, std::size_t threads = 1,
            const std::function<void(const char* name)>& prepare = become_background_thread);
  JobThread(const JobThread&) = delete;
  JobThread& operator=(const JobThread&) = delete;
  ~JobThread() { finish(); }

  /// False if `capacity` jobs are waiting, or the thread has finished. Jobs of one `strand` run one
  /// after another, so they take up one thread at most.
  [[nodiscard]] bool post(std::function<void()> job, std::optional<std::string> strand = {});

  /// Runs the jobs that are waiting, and ends the threads. If the jobs take until `give_up_at`, the
  /// threads are left to end by themselves, so the jobs must own all that they use.
  void finish(Instant give_up_at = never);

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  std::vector<std::thread> threads_;
};

}  // namespace backstep
