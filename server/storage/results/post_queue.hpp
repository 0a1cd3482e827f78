#pragma once

#include <map>
#include <optional>

#include "server/storage/results/result_store.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// Says which result to post to the backend next, and when. Each is tried again, less and less
/// often, until it is acknowledged; so one that the backend always refuses holds up no other.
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
  void failed(Post post, Instant now);

  /// When take() will next have one, unless there is a new result before.
  [[nodiscard]] Instant deadline() const;
  /// From now on waits little between tries, for a server that is about to stop.
  void hurry();

 private:
  ResultStore* results_;
  EventLog* log_;
  ResultStore::Sequence first_unseen_ = 0;
  std::multimap<Instant, Post> waiting_;  ///< By when each is due. They hold no JSON.
  Instant paused_until_ = Instant::min();
  bool hurried_ = false;
};

}  // namespace backstep
