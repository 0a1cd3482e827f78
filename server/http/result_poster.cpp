#include "server/http/result_poster.hpp"

#include "server/http/client/http_client.hpp"
#include "server/platform/clock.hpp"
#include "server/runtime/credentials.hpp"

namespace backstep {

Expected<> ResultPoster::check_url(const std::string& url) {
  const Expected<> checked = HttpClient::check_url(url);
  return checked ? checked
                 : Error{checked.error().code, "--result-url: " + checked.error().message};
}

ResultPoster::ResultPoster(std::string url, std::string secret, ResultStore& results, EventLog& log)
    : url_(std::move(url)),
      secret_(std::move(secret)),
      log_(&log),
      queue_(results, log),
      client_(std::make_unique<HttpClient>(HttpClient::Options{})),
      thread_([this] { run(); }) {}

ResultPoster::~ResultPoster() { stop(); }

void ResultPoster::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  wake_.notify_one();
}

void ResultPoster::hurry() {
  const std::scoped_lock lock(mutex_);
  is_hurried_ = is_woken_ = true;
  wake_.notify_one();
}

void ResultPoster::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    wake_.notify_one();
  }
  client_->cancel();
  thread_.join();
}

void ResultPoster::run() {
  become_background_thread("backstep-post");
  for (;;) {
    if (std::optional<PostQueue::Post> post = queue_.take(steady_now())) {
      if (const Expected<> sent = send(*post)) {
        queue_.succeeded(*post);
      } else {
        log_->write_limited(
            Severity::warning, "result_post_failed",
            {{"match", DataFolder::name(post->match)}, {"error", sent.error().message}});
        queue_.failed(*std::move(post), steady_now());
      }
    }
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, queue_.deadline(), [this] { return is_woken_ || is_stopping_; });
    if (is_stopping_) return;
    is_woken_ = false;
    if (is_hurried_) queue_.hurry();
  }
}

Expected<> ResultPoster::send(const PostQueue::Post& post) {
  const Expected<HttpClient::Response> response =
      client_->send({.method = "POST",
                     .url = url_,
                     .headers = {{"Content-Type", "application/json"},
                                 {"Backstep-Signature", "sha256=" + sign_body(secret_, post.json)}},
                     .body = post.json});
  if (!response) return response.error();
  if (response->status / 100 == 2) return {};
  return Error{ErrorCode::refused, "the backend answered " + std::to_string(response->status)};
}

}  // namespace backstep
