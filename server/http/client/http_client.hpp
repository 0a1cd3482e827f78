#pragma once

#include <chrono>
#include <cstddef>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

namespace backstep {

/// Makes HTTP and HTTPS calls, one at a time, and keeps its connections for the next. It follows no
/// redirect and raises no signal.
///
/// It verifies certificates against the system's authorities, or else against the file that
/// CURL_CA_BUNDLE or SSL_CERT_FILE names, and the folder that SSL_CERT_DIR does.
///
/// An Error names a URL's scheme, host and port, and never the rest, which may hold secrets.
class HttpClient {
 public:
  struct Options {
    /// Ignores `http_proxy` and its like, as a call to this machine must.
    bool bypass_proxies = false;
    std::size_t max_body_bytes = 1 << 20;  ///< Of a response.
  };

  /// For AWS's signature, version 4. The request must have the header `x-amz-content-sha256`.
  struct S3Credentials {
    std::string region;
    std::string key_id;
    std::string secret;
  };

  struct Request {
    std::string method = "GET";
    std::string url;
    std::vector<std::pair<std::string, std::string>> headers;
    std::string body;
    Duration timeout = std::chrono::seconds{10};  ///< For all of the call.
    /// In place of `body`, all of this from its start. It must be able to seek.
    std::istream* upload = nullptr;
    std::optional<S3Credentials> signer;
  };

  struct Response {
    int status = 0;
    std::string body;
    bool truncated = false;  ///< The body went on past `max_body_bytes`.
  };

  /// `invalid_argument` unless it is a whole http:// or https:// URL.
  static Expected<> check_url(const std::string& url);

  struct SplitUrl {
    std::string url;  ///< Without the two others.
    std::string user;
    std::string password;
  };
  /// Refuses what check_url() does.
  static Expected<SplitUrl> split_credentials(const std::string& url);

  explicit HttpClient(Options options);
  ~HttpClient();

  /// Waits for the response, whatever its status. Without one, the error is `invalid_argument`,
  /// `unreachable`, `timed_out`, or `closed` after cancel(). The other side may still have got the
  /// request. It may even get it twice, if a kept connection dies without a byte of response.
  Expected<Response> send(const Request& request);

  /// Makes the call that is under way, and every later one, fail at once. Any thread may call it.
  void cancel();

 private:
  class Session;

  std::unique_ptr<Session> session_;
};

}  // namespace backstep
