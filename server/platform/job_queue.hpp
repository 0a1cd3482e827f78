#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "base/posix/descriptor.hpp"
#include "server/platform/poll.hpp"

namespace backstep {

/// Brings jobs from any thread to one that waits for descriptors.
class JobQueue {
 public:
  JobQueue();

  /// False once it has been closed.
  bool post(std::function<void()> job);

  /// Is ready when there are jobs to run.
  [[nodiscard]] Awaited awaited() const { return await_input(signal_.get()); }
  void run_jobs();
  /// Runs those that are left.
  void close();

 private:
  Descriptor signal_;
  std::mutex mutex_;
  std::vector<std::function<void()>> jobs_;
  bool is_closed_ = false;
};

}  // namespace backstep
