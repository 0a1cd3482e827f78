#pragma once

#include "server/http/client/http_client.hpp"

namespace backstep::testing {

/// Calls one server on this machine. A call that gets no response throws.
class TestHttpClient {
 public:
  using Headers = decltype(HttpClient::Request::headers);
  using Response = HttpClient::Response;

  /// `address` is such as "127.0.0.1:8080". Without a secret, it sends no Authorization.
  explicit TestHttpClient(const std::string& address, std::string secret = "");

  Response send(const std::string& method, const std::string& path, const std::string& body = "",
                Headers headers = {});
  Response get(const std::string& path, Headers headers = {}) {
    return send("GET", path, "", std::move(headers));
  }
  Response post(const std::string& path, const std::string& body) {
    return send("POST", path, body);
  }

 private:
  std::string origin_;
  std::string secret_;
  HttpClient http_{{.bypass_proxies = true, .max_body_bytes = 64 << 20}};
};

}  // namespace backstep::testing
