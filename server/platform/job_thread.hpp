#pragma once

#include <functional>
#include <memory>
#include <thread>

#include <backstep/types.hpp>

namespace backstep {

/// A background thread that runs jobs in order. Whoever posts one never waits for another to run.
class JobThread {
 public:
  /// `name` is what `top` shows: at most 15 characters.
  JobThread(const char* name, std::size_t capacity);
  JobThread(const JobThread&) = delete;
  JobThread& operator=(const JobThread&) = delete;
  ~JobThread() { finish(); }

  /// False if `capacity` jobs are waiting, or the thread has finished.
  [[nodiscard]] bool post(std::function<void()> job);

  /// Runs the jobs that are waiting, and ends the thread. If they take until `give_up_at`, it is
  /// left to end by itself, so they must own all that they use.
  void finish(Instant give_up_at = never);

 private:
  struct Queue;

  std::shared_ptr<Queue> queue_;
  std::thread thread_;
};

/// Names the calling thread.
void name_thread(const char* name);

/// Names the calling thread, and has it give way to a worker that wants the same core. It still
/// gets a tenth of that core, so it never starves.
void become_background_thread(const char* name);

}  // namespace backstep
