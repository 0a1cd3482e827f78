#pragma once

#include "server/http/sender_thread.hpp"
#include "server/storage/results/post_queue.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// Posts results to a backend's URL, signed, on a thread of its own.
class ResultPoster {
 public:
  static Expected<> check_url(const std::string& url);

  /// `secret` is that of the HTTP interface. `results` and `log` must outlive it.
  ResultPoster(std::string url, std::string secret, ResultStore& results, EventLog& log);

  /// Wake it when there may be a new result.
  SenderThread& thread() { return thread_; }

 private:
  Instant take_turn(HttpClient& client, bool is_hurried);
  Expected<> send(HttpClient& client, const PostQueue::Post& post);

  std::string url_;
  std::string secret_;
  EventLog* log_;
  PostQueue queue_;
  SenderThread thread_;
};

}  // namespace backstep
