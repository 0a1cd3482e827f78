#include "tools/harness/http/mock_http_server.hpp"

#include <stdexcept>

namespace backstep::testing {

MockHttpServer::MockHttpServer(Answer answer, std::uint16_t port)
    : answer_(std::move(answer)),
      server_(admit_all, std::bind_front(&MockHttpServer::handle, this)) {
  address_ = start_on_loopback(server_, port);
}

std::string MockHttpServer::url(const std::string& path) const {
  return "http://" + to_string(address_) + path;
}

std::vector<HttpRequest> MockHttpServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void MockHttpServer::handle(const HttpRequest& request, const HttpResponder& respond) {
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request);
  }
  respond(answer_ ? answer_(request) : HttpResponse{});
}

std::optional<HttpResponse> admit_all(const HttpHead& /*request*/) { return std::nullopt; }

Address start_on_loopback(HttpServer& server, std::uint16_t port) {
  const Expected<Address> bound = server.bind(Address::v4({127, 0, 0, 1}, port));
  if (!bound) throw std::runtime_error(bound.error().message);
  server.start();
  return *bound;
}

}  // namespace backstep::testing
