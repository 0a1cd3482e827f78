#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include <backstep/types.hpp>

#include "server/http/server/http_message.hpp"

namespace backstep {

/// Threads for requests whose work may block. A request that it turns away gets a 503, and none of
/// its work is done.
class RequestPool {
 public:
  struct Limits {
    std::size_t threads = 1;
    /// Requests that wait, that run, or whose work has returned but has yet to respond.
    std::size_t unanswered = 1;
    /// After this long in the queue, the caller has probably given up, or asked another server.
    Duration queue_time = std::chrono::seconds{5};
  };

  using Work = std::function<void(const HttpResponder&)>;

  /// `name` is what `top` shows: at most 15 characters.
  RequestPool(const char* name, Limits limits);
  /// Closes, and waits for the work that has begun to return.
  ~RequestPool();

  /// Never blocks. Any thread may call it.
  void post(Work work, HttpResponder respond);
  /// Turns away the requests that wait, and all later ones.
  void close();

 private:
  struct Job {
    Work work;
    HttpResponder respond;
    Instant posted_at;
  };

  HttpResponder counted(HttpResponder respond);
  std::optional<Job> next();
  void run(const Job& job) const;
  void join();

  Limits limits_;
  /// Shared with the responders, which may outlive the pool.
  std::shared_ptr<std::atomic<std::size_t>> unanswered_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> jobs_;
  bool closed_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace backstep
