#include "server/platform/job_thread.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>

#include <pthread.h>
#include <unistd.h>

namespace backstep {

struct JobThread::Queue {
  std::size_t capacity = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> jobs;
  bool closed = false;
  std::size_t running_threads = 0;

  /// Empty once there will be no more.
  std::function<void()> next() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return closed || !jobs.empty(); });
    if (jobs.empty()) {
      --running_threads;
      changed.notify_all();
      return {};
    }
    std::function<void()> job = std::move(jobs.front());
    jobs.pop_front();
    return job;
  }
};

JobThread::JobThread(const char* name, std::size_t capacity, std::size_t threads)
    : queue_(std::make_shared<Queue>()) {
  queue_->capacity = capacity;
  queue_->running_threads = threads;
  while (threads_.size() < threads) {
    threads_.emplace_back([name, queue = queue_] {
      become_background_thread(name);
      while (const std::function<void()> job = queue->next()) job();
    });
  }
}

bool JobThread::post(std::function<void()> job) {
  {
    const std::lock_guard lock(queue_->mutex);
    if (queue_->closed || queue_->jobs.size() >= queue_->capacity) return false;
    queue_->jobs.push_back(std::move(job));
  }
  queue_->changed.notify_all();
  return true;
}

void JobThread::finish(Instant give_up_at) {
  if (threads_.empty()) return;
  std::unique_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
  const bool finished =
      queue_->changed.wait_until(lock, give_up_at, [this] { return queue_->running_threads == 0; });
  lock.unlock();
  for (std::thread& thread : std::exchange(threads_, {})) {
    if (finished) {
      thread.join();
    } else {
      thread.detach();
    }
  }
}

void name_thread(const char* name) { ::pthread_setname_np(::pthread_self(), name); }

void become_background_thread(const char* name) {
  name_thread(name);
  // On Linux each thread has a niceness of its own, and anyone may raise it.
  [[maybe_unused]] const int niceness = ::nice(10);
}

}  // namespace backstep
