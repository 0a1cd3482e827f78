#include "server/platform/job_thread.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <utility>

#include <pthread.h>
#include <unistd.h>

namespace backstep {

struct JobThread::Queue {
  struct Job {
    std::function<void()> run;
    std::optional<std::string> strand;
  };

  std::size_t capacity = 0;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<Job> ready;
  /// For each strand that has a job ready or running, those that come after it.
  std::map<std::string, std::deque<Job>> strands;
  std::size_t waiting = 0;  ///< In both.
  bool closed = false;
  std::size_t running_threads = 0;

  void add(Job job) {
    ++waiting;
    if (job.strand) {
      const auto [strand, is_new] = strands.try_emplace(*job.strand);
      if (!is_new) return strand->second.push_back(std::move(job));
    }
    ready.push_back(std::move(job));
  }

  void continue_strand(const std::string& name) {
    const auto strand = strands.find(name);
    if (strand->second.empty()) {
      strands.erase(strand);
    } else {
      ready.push_back(std::move(strand->second.front()));
      strand->second.pop_front();
    }
  }

  /// Runs jobs until there will be no more.
  void serve() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [this] { return closed || !ready.empty(); });
      if (ready.empty()) break;
      Job job = std::move(ready.front());
      ready.pop_front();
      --waiting;
      lock.unlock();
      std::exchange(job.run, nullptr)();
      lock.lock();
      if (job.strand) continue_strand(*job.strand);
    }
    --running_threads;
    changed.notify_all();
  }
};

JobThread::JobThread(const char* name, std::size_t capacity, std::size_t threads,
                     const std::function<void(const char*)>& prepare)
    : queue_(std::make_shared<Queue>()) {
  queue_->capacity = capacity;
  queue_->running_threads = threads;
  while (threads_.size() < threads) {
    threads_.emplace_back([name, prepare, queue = queue_] {
      prepare(name);
      queue->serve();
    });
  }
}

bool JobThread::post(std::function<void()> job, std::optional<std::string> strand) {
  {
    const std::lock_guard lock(queue_->mutex);
    if (queue_->closed || queue_->waiting >= queue_->capacity) return false;
    queue_->add({std::move(job), std::move(strand)});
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
