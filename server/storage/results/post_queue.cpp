#include "server/storage/results/post_queue.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Duration first_retry = 250ms;
constexpr Duration longest_retry = 30s;

/// After any failure, so that a backend that is down gets few calls however many results wait.
constexpr Duration pause = 50ms;

}  // namespace

std::optional<PostQueue::Post> PostQueue::take(Instant now) {
  // Those that have never been tried go first, in order.
  for (const auto& [sequence, match] : results_->unposted(first_unseen_)) {
    waiting_.emplace(Instant::min(), Post{sequence, match});
    first_unseen_ = sequence + 1;
  }
  while (deadline() <= now) {
    Post post = std::move(waiting_.extract(waiting_.begin()).mapped());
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
      failed(std::move(post), now);
    }
  }
  return std::nullopt;
}

void PostQueue::succeeded(const Post& post) { results_->acknowledge_post(post.sequence); }

void PostQueue::failed(Post post, Instant now) {
  constexpr int most_doublings = 8;
  const Duration wait =
      hurried_ ? first_retry : std::min(first_retry * (1 << post.failures), longest_retry);
  post.failures = std::min(post.failures + 1, most_doublings);
  post.json = std::string{};
  waiting_.emplace(now + wait, std::move(post));
  paused_until_ = now + pause;
}

Instant PostQueue::deadline() const {
  return waiting_.empty() ? never : std::max(waiting_.begin()->first, paused_until_);
}

void PostQueue::hurry() {
  if (std::exchange(hurried_, true)) return;
  for (auto& [due, post] : std::exchange(waiting_, {}))
    waiting_.emplace(Instant::min(), std::move(post));
}

}  // namespace backstep
