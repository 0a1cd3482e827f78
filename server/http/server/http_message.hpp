#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "transport/address.hpp"

namespace backstep {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

/// All of a request that comes before its body.
struct HttpHead {
  Address peer;
  std::string method;
  std::string target;  ///< The path and the query, as they were sent.
  HttpHeaders headers;
  bool has_body = false;

  /// Still percent-encoded, so that an encoded slash differs from a plain one.
  [[nodiscard]] std::string_view path() const;
  /// The decoded value of the query's first parameter of this name.
  [[nodiscard]] std::optional<std::string> parameter(std::string_view name) const;
  /// The value of the first header of this name, in any case.
  [[nodiscard]] std::optional<std::string> header(std::string_view name) const;
};

struct HttpRequest : HttpHead {
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string body;  ///< The server leaves it out for HEAD.
  std::string content_type = "application/json";
  HttpHeaders headers;
};

/// Sends the response to one request. Any thread may call it at any time, even once the server is
/// gone, and it never blocks. Only the first call counts. If its last copy is destroyed without a
/// call, the response is a 500.
using HttpResponder = std::function<void(HttpResponse)>;

/// Sees a request before any of its body is read, and returns a response to refuse it.
using HttpGate = std::function<std::optional<HttpResponse>(const HttpHead&)>;

/// A response whose JSON has the one member `error`. `why` is UTF-8.
HttpResponse plain_failure(int status, const std::string& why);

/// A percent sign that two hex digits do not follow stands for itself.
std::string percent_decoded(std::string_view text);

bool equal_ignoring_case(std::string_view a, std::string_view b);

}  // namespace backstep
