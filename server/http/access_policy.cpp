#include "server/http/access_policy.hpp"

#include <sodium/utils.h>

#include "server/http/http_bodies.hpp"
#include "server/runtime/credentials.hpp"

namespace backstep {
namespace {

bool names_loopback(std::string host) {
  if (!split_host_and_port(host)) host += ":80";
  const std::optional<Address> address = Address::parse(host);
  return address ? address->is_loopback() : host.starts_with("localhost:");
}

/// A web page can make a browser call loopback too, but gives itself away by these headers.
bool is_local_program(const HttpHead& request) {
  return request.peer.is_loopback() && names_loopback(request.header("Host").value_or("")) &&
         !request.header("Origin");
}

bool equal_in_constant_time(const std::string& a, const std::string& b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

AccessPolicy::AccessPolicy(const Settings& settings) {
  if (settings.has_key()) authorization_ = "Bearer " + derive_http_secret(settings.key);
}

std::optional<HttpResponse> AccessPolicy::refusal_of(const HttpHead& request) const {
  if (!authorization_) {
    if (is_local_program(request)) return std::nullopt;
    return failure(403, "without a key, only programs on loopback are answered");
  }
  if (equal_in_constant_time(request.header("Authorization").value_or(""), *authorization_)) {
    return std::nullopt;
  }
  HttpResponse refusal =
      failure(401, "send \"Authorization: Bearer\" and the secret from `backstep secret`");
  refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
  return refusal;
}

}  // namespace backstep
