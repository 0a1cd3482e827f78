#pragma once

#include <optional>

#include "server/storage/results/result_store.hpp"
#include "server/storage/retry_queue.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// Says which result to post to the backend next, and when. Each is tried again until it is
/// acknowledged.
class PostQueue {
 public:
  struct Post {
    ResultStore::Sequence sequence = 0;
    MatchId match{};
    std::string json;
    int failures = 0;
  };

  /// `results` and `log` must outlive it.
  PostQueue(ResultStore& results, EventLog& log) : results_(&results), log_(&log) {}

  /// A result that is due, if any. Say how it went before taking the next.
  std::optional<Post> take(Instant now);
  void succeeded(const Post& post);
  void failed(const Post& post, Instant now) {
    waiting_.failed({{post.sequence, post.match}, post.failures}, now);
  }

  /// When take() will next have one, unless there is a new result before.
  [[nodiscard]] Instant deadline() const { return waiting_.deadline(); }
  void hurry() { waiting_.hurry(); }

 private:
  ResultStore* results_;
  EventLog* log_;
  ResultStore::Sequence first_unseen_ = 0;
  RetryQueue<std::pair<ResultStore::Sequence, MatchId>> waiting_;
};

}  // namespace backstep
