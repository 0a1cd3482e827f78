#include "server/http/client/http_client.hpp"
#include "server/http/http_api.hpp"

namespace backstep {

Expected<> probe_health(Address address) {
  if (address.is_unspecified()) {
    address.ip = Address::parse(address.is_v4() ? "127.0.0.1:0" : "[::1]:0")->ip;
  }
  HttpClient http({.bypass_proxies = true});
  const Expected<HttpClient::Response> response = http.send(
      {.url = "http://" + to_string(address) + "/healthz", .timeout = std::chrono::seconds{5}});
  if (!response) return Error{ErrorCode::unreachable, "no answer from " + to_string(address)};
  if (response->status != 200) return Error{ErrorCode::timed_out, "unhealthy: " + response->body};
  return {};
}

}  // namespace backstep
