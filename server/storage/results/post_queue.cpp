#include "server/storage/results/post_queue.hpp"

namespace backstep {

std::optional<PostQueue::Post> PostQueue::take(Instant now) {
  for (const auto& unposted : results_->unposted(first_unseen_)) {
    waiting_.add(unposted);
    first_unseen_ = unposted.first + 1;
  }
  while (const auto due = waiting_.take(now)) {
    Post post{.sequence = due->item.first, .match = due->item.second, .failures = due->failures};
    Expected<std::string> json = results_->json(post.match);
    if (json) {
      post.json = *std::move(json);
      return post;
    }
    if (json.error().code == ErrorCode::not_found) {
      log_->write_limited(Severity::error, "file_lost",
                          {{"match", DataFolder::name(post.match)},
                           {"error", "the result was lost before the backend had taken it"}});
      succeeded(post);
    } else {
      failed(post, now);
    }
  }
  return std::nullopt;
}

void PostQueue::succeeded(const Post& post) { results_->acknowledge_post(post.sequence); }

}  // namespace backstep
