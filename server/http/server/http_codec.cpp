#include "server/http/server/http_codec.hpp"

#include <algorithm>
#include <limits>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace backstep {
namespace {

namespace beast = boost::beast;
namespace http = beast::http;

HttpResponse over_limit(int status, const std::string& what, std::size_t most, const char* unit) {
  return plain_failure(status, what + " may have at most " + std::to_string(most) + ' ' + unit);
}

HttpResponse headers_too_large(const HttpLimits& limits) {
  return over_limit(431, "the headers", limits.header_bytes, "bytes");
}

HttpResponse not_http(const beast::error_code& error) {
  return plain_failure(400, "the request is not valid HTTP: " + error.message());
}

}  // namespace

/// Beast is handed bytes, because its own reads would not show us a head that is unfinished.
struct RequestParser::Beast {
  http::request_parser<http::string_body> parser;
  /// The parser only refers to its callback.
  std::function<void(std::uint64_t, beast::string_view, beast::error_code&)> on_chunk;
};

RequestParser::RequestParser(RequestRules& rules, Address peer)
    : rules_(rules), head_{.peer = peer} {
  reset();
}

RequestParser::~RequestParser() = default;

void RequestParser::reset() {
  rules_.large_bodies_bytes -= share_of(body_bytes_);
  body_bytes_ = 0;
  chunks_ = 0;
  stage_ = Stage::head;
  head_ = {.peer = head_.peer};

  beast_ = std::make_unique<Beast>();
  beast_->on_chunk = [this](std::uint64_t size, auto&&...) { reserve_chunk(size); };
  beast_->parser.on_chunk_header(beast_->on_chunk);
  // The gate comes before the limit on a body, so that is ours to apply.
  beast_->parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  // Room for a head and its trailers. What Beast counts here depends on its version.
  const std::size_t room = rules_.limits.url_bytes + 2 * rules_.limits.header_bytes;
  beast_->parser.header_limit(static_cast<std::uint32_t>(room));
}

RequestParser::Stage RequestParser::feed(std::string_view bytes) {
  input_.append(bytes);
  if (stage_ == Stage::head) parse_head();
  if (stage_ == Stage::body) parse_body();
  // A head is kept until it is whole, to be measured.
  if (stage_ != Stage::head) input_.erase(0, std::exchange(parsed_, 0));
  return stage_;
}

void RequestParser::parse_head() {
  input_.erase(0, input_.find_first_not_of("\r\n"));  // Some clients end a body with a blank line.
  if (input_.empty()) return;
  head_.method = input_.substr(0, input_.find(' '));  // Even a refusal of HEAD has no body.

  beast::error_code error;
  parsed_ += beast_->parser.put(boost::asio::buffer(input_) + parsed_, error);
  if (error == http::error::need_more) return check_head_size(input_);
  if (error == http::error::header_limit) return refuse(headers_too_large(rules_.limits));
  if (error) return refuse(not_http(error));

  constexpr std::string_view blank_line = "\r\n";
  check_head_size({input_.data(), parsed_ - blank_line.size()});
  if (stage_ != Stage::refused) admit();
}

/// `text` is a head, or as much of one as has come.
void RequestParser::check_head_size(std::string_view text) {
  const HttpLimits& limits = rules_.limits;
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string_view from_url = line.substr(std::min(head_.method.size() + 1, line.size()));
  if (from_url.substr(0, from_url.find(' ')).size() > limits.url_bytes) {
    return refuse(over_limit(414, "a URL", limits.url_bytes, "bytes"));
  }

  const std::string_view headers = text.substr(std::min(line.size() + 1, text.size()));
  const auto count = static_cast<std::size_t>(std::ranges::count(headers, '\n'));
  if (count > limits.headers)
    return refuse(over_limit(431, "a request", limits.headers, "headers"));
  const std::size_t punctuation = count * std::string_view(": \r\n").size();
  if (headers.size() > limits.header_bytes + punctuation) refuse(headers_too_large(limits));
}

void RequestParser::admit() {
  const auto& parser = beast_->parser;
  const auto& request = parser.get();
  if (request.method() == http::verb::unknown) return refuse(not_http(http::error::bad_method));
  // Beast would take such a request to have no body, and its body to be the next request.
  if (request.count(http::field::transfer_encoding) > 0 && !parser.chunked()) {
    return refuse(not_http(http::error::bad_transfer_encoding));
  }

  head_.target = std::string(request.target());
  for (const auto& field : request) head_.headers.emplace_back(field.name_string(), field.value());
  head_.has_body = !parser.is_done();
  if (std::optional<HttpResponse> refusal = rules_.gate(head_)) return refuse(*std::move(refusal));
  stage_ = head_.has_body ? Stage::body : Stage::complete;
  reserve_body(parser.content_length().value_or(0));
}

void RequestParser::parse_body() {
  // Beast would wait without limit for the end of a chunk's first line, or of the trailers.
  const std::size_t most = rules_.limits.header_bytes;
  while (stage_ == Stage::body && parsed_ < input_.size()) {
    const auto piece = boost::asio::buffer(boost::asio::buffer(input_) + parsed_, most);
    beast::error_code error;
    const std::size_t taken = beast_->parser.put(piece, error);
    parsed_ += taken;
    if (stage_ == Stage::refused) return;

    if (error == http::error::need_more) {
      if (piece.size() < most) return;
      if (taken == 0) refuse(headers_too_large(rules_.limits));
    } else if (error == http::error::header_limit) {
      refuse(headers_too_large(rules_.limits));
    } else if (error) {
      refuse(not_http(error));
    } else if (beast_->parser.is_done()) {
      stage_ = Stage::complete;
    }
  }
}

void RequestParser::reserve_chunk(std::uint64_t size) {
  const std::size_t most = rules_.limits.body_chunks;
  if (++chunks_ > most) return refuse(over_limit(413, "a body", most, "chunks"));
  reserve_body(size);
}

void RequestParser::reserve_body(std::uint64_t more) {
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

std::size_t RequestParser::share_of(std::size_t body_bytes) const {
  return body_bytes > rules_.limits.small_body_bytes ? body_bytes : 0;
}

void RequestParser::refuse(HttpResponse response) {
  stage_ = Stage::refused;
  refusal_ = std::move(response);
}

HttpRequest RequestParser::take_request() {
  HttpRequest request{head_, std::move(beast_->parser.get().body())};
  request.has_body = !request.body.empty();
  return request;
}

bool RequestParser::expects_continue() const {
  const bool is_http_1_1 = beast_->parser.get().version() == 11;
  return is_http_1_1 && equal_ignoring_case(head_.header("Expect").value_or(""), "100-continue");
}

bool RequestParser::keeps_alive() const {
  return stage_ == Stage::complete && beast_->parser.keep_alive();
}

std::string response_head(const HttpResponse& response, bool keep_alive) {
  HttpHeaders headers{{"Connection", keep_alive ? "keep-alive" : "close"},
                      {"Content-Length", std::to_string(response.body.size())},
                      {"Content-Type", response.content_type}};
  headers.insert(headers.end(), response.headers.begin(), response.headers.end());

  const std::string reason(http::obsolete_reason(http::int_to_status(response.status)));
  std::string text = "HTTP/1.1 " + std::to_string(response.status) + ' ' + reason + "\r\n";
  for (const auto& [name, value] : headers) {
    text.append(name).append(": ").append(value).append("\r\n");
  }
  return text.append("\r\n");
}

}  // namespace backstep
