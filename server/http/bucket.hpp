#pragma once

#include "server/http/client/http_client.hpp"

namespace backstep {

/// A folder of an S3-compatible bucket.
class Bucket {
 public:
  /// `url` is as for --upload-url. Credentials that it lacks come from AWS's usual variables.
  static Expected<Bucket> at(const std::string& url);

  /// Without credentials, and without a slash at its end.
  [[nodiscard]] const std::string& url() const { return url_; }
  /// `url` lies under url(). No error holds a secret.
  Expected<> put(HttpClient& client, const std::string& url, std::istream& contents) const;

 private:
  Bucket() = default;

  std::string url_;
  std::optional<HttpClient::S3Credentials> credentials_;
  std::string session_token_;
};

}  // namespace backstep
