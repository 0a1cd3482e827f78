#include "server/http/result_poster.hpp"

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
      thread_("backstep-post", std::bind_front(&ResultPoster::take_turn, this)) {}

Instant ResultPoster::take_turn(HttpClient& client, bool is_hurried) {
  if (is_hurried) queue_.hurry();
  if (const std::optional<PostQueue::Post> post = queue_.take(steady_now())) {
    if (const Expected<> sent = send(client, *post)) {
      queue_.succeeded(*post);
    } else {
      log_->write_limited(
          Severity::warning, "result_post_failed",
          {{"match", DataFolder::name(post->match)}, {"error", sent.error().message}});
      queue_.failed(*post, steady_now());
    }
  }
  return queue_.deadline();
}

Expected<> ResultPoster::send(HttpClient& client, const PostQueue::Post& post) {
  const Expected<HttpClient::Response> response =
      client.send({.method = "POST",
                   .url = url_,
                   .headers = {{"Content-Type", "application/json"},
                               {"Backstep-Signature", "sha256=" + sign_body(secret_, post.json)}},
                   .body = post.json});
  if (!response) return response.error();
  if (response->status / 100 == 2) return {};
  return Error{ErrorCode::refused, "the backend answered " + std::to_string(response->status)};
}

}  // namespace backstep
