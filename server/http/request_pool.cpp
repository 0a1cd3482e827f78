#include "server/http/request_pool.hpp"

#include "server/http/http_bodies.hpp"
#include "server/platform/clock.hpp"
#include "server/platform/job_thread.hpp"

namespace backstep {
namespace {

HttpResponse too_busy() { return failure(503, "too many requests are waiting: try again"); }
HttpResponse stopping() { return failure(503, "the server is shutting down"); }

/// Adds one to a count, until it is released or destroyed.
class Place {
 public:
  explicit Place(std::shared_ptr<std::atomic<std::size_t>> count) : count_(std::move(count)) {
    ++*count_;
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() { release(); }

  void release() {
    if (!released_.exchange(true)) --*count_;
  }

 private:
  std::shared_ptr<std::atomic<std::size_t>> count_;
  std::atomic<bool> released_ = false;
};

}  // namespace

RequestPool::RequestPool(const char* name, Limits limits)
    : limits_(limits), unanswered_(std::make_shared<std::atomic<std::size_t>>(0)) {
  try {
    while (threads_.size() < limits.threads) {
      threads_.emplace_back([this, name] {
        name_thread(name);
        while (const std::optional<Job> job = next()) run(*job);
      });
    }
  } catch (const std::system_error&) {
    join();
    throw;
  }
}

RequestPool::~RequestPool() { join(); }

void RequestPool::post(Work work, HttpResponder respond) {
  const std::lock_guard lock(mutex_);
  if (closed_) return respond(stopping());
  if (*unanswered_ >= limits_.unanswered) return respond(too_busy());
  jobs_.push_back({std::move(work), counted(std::move(respond)), steady_now()});
  changed_.notify_one();
}

void RequestPool::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const Job& job : jobs_) job.respond(stopping());
  jobs_.clear();
  changed_.notify_all();
}

HttpResponder RequestPool::counted(HttpResponder respond) {
  const auto place = std::make_shared<Place>(unanswered_);
  return [place, respond = std::move(respond)](HttpResponse response) {
    place->release();
    respond(std::move(response));
  };
}

std::optional<RequestPool::Job> RequestPool::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !jobs_.empty(); });
  if (closed_) return std::nullopt;
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  return job;
}

void RequestPool::run(const Job& job) const try {
  if (steady_now() - job.posted_at >= limits_.queue_time) return job.respond(too_busy());
  job.work(job.respond);
} catch (const std::exception& error) {
  job.respond(failure(500, error.what()));
}

void RequestPool::join() {
  close();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace backstep
