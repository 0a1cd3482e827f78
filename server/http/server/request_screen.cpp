#include "server/http/server/request_screen.hpp"

namespace backstep {
namespace {

HttpResponse over_limit(int status, const std::string& what, std::size_t most, const char* unit) {
  return plain_failure(status, what + " may have at most " + std::to_string(most) + ' ' + unit);
}

}  // namespace

RequestScreen::RequestScreen(ScreenRules& rules, Address peer)
    : rules_(rules), head_{.peer = peer} {
  reset();
}

void RequestScreen::reset() {
  http_parser_init(&parser_, HTTP_REQUEST);
  parser_.data = this;
  rules_.large_bodies_bytes -= share_of(body_bytes_);
  stage_ = Stage::head;
  head_ = {.peer = head_.peer};
  in_header_name_ = false;
  header_bytes_ = 0;
  body_bytes_ = 0;
  chunks_ = 0;
}

template <auto Member, class... Text>
int RequestScreen::forward(http_parser* parser, Text... text) {
  auto& screen = *static_cast<RequestScreen*>(parser->data);
  (screen.*Member)(text...);
  return screen.stage_ == Stage::refused ? -1 : 0;
}

std::size_t RequestScreen::feed(std::string_view bytes) {
  static constexpr http_parser_settings callbacks{
      .on_url = forward<&RequestScreen::on_url>,
      .on_header_field = forward<&RequestScreen::on_header_name>,
      .on_header_value = forward<&RequestScreen::on_header_value>,
      .on_headers_complete = forward<&RequestScreen::on_head_complete>,
      .on_message_complete = forward<&RequestScreen::on_complete>,
      .on_chunk_header = forward<&RequestScreen::on_chunk>};
  const std::size_t taken = http_parser_execute(&parser_, &callbacks, bytes.data(), bytes.size());
  const http_errno error = HTTP_PARSER_ERRNO(&parser_);
  if (error != HPE_OK && error != HPE_PAUSED && stage_ != Stage::refused) {
    const std::string why = http_errno_description(error);
    refuse(plain_failure(400, "the request is not valid HTTP: " + why));
  }
  return taken;
}

bool RequestScreen::expects_continue() const {
  const bool is_http_1_1 = parser_.http_major == 1 && parser_.http_minor == 1;
  return is_http_1_1 && equal_ignoring_case(head_.header("Expect").value_or(""), "100-continue");
}

void RequestScreen::on_url(const char* text, std::size_t size) {
  head_.method = http_method_str(static_cast<http_method>(parser_.method));
  head_.target.append(text, size);
  const std::size_t most = rules_.limits.url_bytes;
  if (head_.target.size() > most) refuse(over_limit(414, "a URL", most, "bytes"));
}

void RequestScreen::on_header_name(const char* text, std::size_t size) {
  if (!std::exchange(in_header_name_, true)) head_.headers.emplace_back();
  head_.headers.back().first.append(text, size);
  count_header_bytes(size);
  const std::size_t most = rules_.limits.headers;
  if (head_.headers.size() > most) refuse(over_limit(431, "a request", most, "headers"));
}

void RequestScreen::on_header_value(const char* text, std::size_t size) {
  in_header_name_ = false;
  head_.headers.back().second.append(text, size);
  count_header_bytes(size);
}

void RequestScreen::count_header_bytes(std::size_t size) {
  header_bytes_ += size;
  const std::size_t most = rules_.limits.header_bytes;
  if (header_bytes_ > most) refuse(over_limit(431, "the headers", most, "bytes"));
}

void RequestScreen::on_head_complete() {
  const bool is_chunked = (parser_.flags & F_CHUNKED) != 0;
  const std::uint64_t length = (parser_.flags & F_CONTENTLENGTH) != 0 ? parser_.content_length : 0;
  head_.has_body = is_chunked || length > 0;
  if (std::optional<HttpResponse> refusal = rules_.gate(head_)) return refuse(*std::move(refusal));
  stage_ = Stage::body;
  reserve_body(length);
}

void RequestScreen::on_chunk() {
  const std::size_t most = rules_.limits.body_chunks;
  if (++chunks_ > most) return refuse(over_limit(413, "a body", most, "chunks"));
  reserve_body(parser_.content_length);
}

void RequestScreen::on_complete() {
  stage_ = Stage::complete;
  http_parser_pause(&parser_, 1);
}

void RequestScreen::reserve_body(std::uint64_t more) {
  const HttpLimits& limits = rules_.limits;
  if (more > limits.body_bytes - body_bytes_) {
    return refuse(over_limit(413, "a body", limits.body_bytes, "bytes"));
  }
  const std::size_t grown = body_bytes_ + static_cast<std::size_t>(more);
  const std::size_t in_use = rules_.large_bodies_bytes - share_of(body_bytes_) + share_of(grown);
  if (in_use > limits.large_bodies_bytes) {
    return refuse(plain_failure(503, "too many large requests are under way: try again"));
  }
  body_bytes_ = grown;
  rules_.large_bodies_bytes = in_use;
}

std::size_t RequestScreen::share_of(std::size_t body_bytes) const {
  return body_bytes > rules_.limits.small_body_bytes ? body_bytes : 0;
}

void RequestScreen::refuse(HttpResponse response) {
  stage_ = Stage::refused;
  refusal_ = std::move(response);
}

}  // namespace backstep
