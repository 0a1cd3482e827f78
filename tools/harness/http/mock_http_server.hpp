#pragma once

#include <mutex>

#include "server/http/server/http_server.hpp"

namespace backstep::testing {

/// A server on a port of loopback, which records each request and answers as it is told.
class MockHttpServer {
 public:
  /// It runs on the server's thread, for one request at a time.
  using Answer = std::function<HttpResponse(const HttpRequest&)>;

  /// Without an `answer`, each request gets an empty 200. Port 0 picks a free one.
  explicit MockHttpServer(Answer answer = nullptr, std::uint16_t port = 0);

  [[nodiscard]] std::uint16_t port() const { return address_.port; }
  [[nodiscard]] std::string url(const std::string& path = "/") const;
  /// All so far, in order.
  [[nodiscard]] std::vector<HttpRequest> requests() const;

 private:
  void handle(const HttpRequest& request, const HttpResponder& respond);

  Answer answer_;
  mutable std::mutex mutex_;
  std::vector<HttpRequest> requests_;
  Address address_;
  HttpServer server_;
};

/// An HttpGate that refuses nobody.
std::optional<HttpResponse> admit_all(const HttpHead& request);

/// Starts a server on 127.0.0.1 and returns its address, or throws.
Address start_on_loopback(HttpServer& server, std::uint16_t port = 0);

}  // namespace backstep::testing
