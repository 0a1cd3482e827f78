#include "tools/harness/http/test_http_client.hpp"

#include <stdexcept>

#include "tools/harness/process.hpp"

namespace backstep::testing {

TestHttpClient::TestHttpClient(const std::string& address, std::string secret)
    : origin_("http://" + address), secret_(std::move(secret)) {}

TestHttpClient::Response TestHttpClient::send(const std::string& method, const std::string& path,
                                              const std::string& body, Headers headers) {
  if (!secret_.empty()) headers.emplace_back("Authorization", "Bearer " + secret_);
  Expected<Response> response =
      http_.send({method, origin_ + path, std::move(headers), body, patience});
  if (!response) throw std::runtime_error(method + ' ' + path + ": " + response.error().message);
  return *std::move(response);
}

}  // namespace backstep::testing
