#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "server/storage/results/post_queue.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

class HttpClient;

/// Posts results to a backend's URL, signed, on a thread of its own.
class ResultPoster {
 public:
  static Expected<> check_url(const std::string& url);

  /// `secret` is that of the HTTP interface. `results` and `log` must outlive it.
  ResultPoster(std::string url, std::string secret, ResultStore& results, EventLog& log);
  ResultPoster(const ResultPoster&) = delete;
  ResultPoster& operator=(const ResultPoster&) = delete;
  ~ResultPoster();

  /// Says that there may be a new result.
  void wake();
  /// As the queue's.
  void hurry();
  /// Gives up on a post that is under way, which the next run of the server will repeat.
  void stop();

 private:
  void run();
  Expected<> send(const PostQueue::Post& post);

  std::string url_;
  std::string secret_;
  EventLog* log_;
  PostQueue queue_;
  std::unique_ptr<HttpClient> client_;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_woken_ = false;
  bool is_hurried_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace backstep
