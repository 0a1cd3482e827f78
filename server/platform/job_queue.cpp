#include "server/platform/job_queue.hpp"

#include <system_error>

#include <sys/eventfd.h>

namespace backstep {

JobQueue::JobQueue() : signal_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {
  if (!signal_) throw std::system_error(errno, std::system_category());
}

bool JobQueue::post(std::function<void()> job) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return false;
  jobs_.push_back(std::move(job));
  ::eventfd_write(signal_.get(), 1);
  return true;
}

void JobQueue::run_jobs() {
  eventfd_t count = 0;
  ::eventfd_read(signal_.get(), &count);
  std::unique_lock lock(mutex_);
  const std::vector<std::function<void()>> jobs = std::exchange(jobs_, {});
  lock.unlock();
  for (const auto& job : jobs) job();
}

void JobQueue::close() {
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  run_jobs();
}

}  // namespace backstep
