#include "server/http/bucket.hpp"

#include <cstdlib>

#include <sodium/crypto_hash_sha256.h>

#include "transport/handshake/token.hpp"

namespace backstep {
namespace {

constexpr Duration least_timeout = std::chrono::seconds{30};
constexpr std::int64_t least_bytes_per_second = 100'000;

std::string variable(const char* name, const std::string& otherwise = "") {
  const char* const value = ::secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

struct Summary {
  std::string sha256;
  std::int64_t size = 0;
};

Summary summarize(std::istream& contents) {
  crypto_hash_sha256_state state;
  crypto_hash_sha256_init(&state);
  std::int64_t size = 0;
  for (Buffer piece(64 << 10); contents; size += contents.gcount()) {
    contents.read(reinterpret_cast<char*>(piece.data()), std::ssize(piece));
    crypto_hash_sha256_update(&state, piece.data(), static_cast<std::size_t>(contents.gcount()));
  }
  std::array<std::uint8_t, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256_final(&state, hash.data());
  return {key_text(hash), size};
}

/// Such as "NoSuchBucket". The rest of such an answer may quote the request's headers.
std::string error_code_in(std::string_view body) {
  constexpr std::string_view tag = "<Code>";
  constexpr std::size_t max_size = 64;
  const std::size_t at = body.find(tag);
  if (at == std::string_view::npos) return "";
  const std::string_view rest = body.substr(at + tag.size(), max_size);
  return ", " + std::string(rest.substr(0, rest.find('<')));
}

}  // namespace

Expected<Bucket> Bucket::at(const std::string& url) {
  const auto invalid = [](const std::string& why) {
    return Error{ErrorCode::invalid_argument, "--upload-url: " + why};
  };
  const Expected<HttpClient::SplitUrl> split = HttpClient::split_credentials(url);
  if (!split) return invalid(split.error().message);
  // Either may also be the rest of a secret whose slash has not been escaped.
  if (split->url.find_first_of("?#@") != std::string::npos)
    return invalid(
        "give the bucket's address without a query, and write a slash in a secret as %2F");

  Bucket bucket;
  bucket.url_ = split->url.substr(0, split->url.find_last_not_of('/') + 1);
  const bool is_in_url = !split->user.empty() || !split->password.empty();
  HttpClient::S3Credentials credentials{
      .region = variable("AWS_REGION", variable("AWS_DEFAULT_REGION", "us-east-1")),
      .key_id = is_in_url ? split->user : variable("AWS_ACCESS_KEY_ID"),
      .secret = is_in_url ? split->password : variable("AWS_SECRET_ACCESS_KEY")};
  if (credentials.key_id.empty() != credentials.secret.empty())
    return invalid("give both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
  if (!credentials.key_id.empty()) bucket.credentials_ = std::move(credentials);
  if (!is_in_url) bucket.session_token_ = variable("AWS_SESSION_TOKEN");
  return bucket;
}

Expected<> Bucket::put(HttpClient& client, const std::string& url, std::istream& contents) const {
  const auto [sha256, size] = summarize(contents);
  if (contents.bad()) return Error{ErrorCode::io, "the file cannot be read"};
  HttpClient::Request request{
      .method = "PUT",
      .url = url,
      .headers = {{"Content-Type", "application/octet-stream"}, {"x-amz-content-sha256", sha256}},
      .timeout = least_timeout + std::chrono::seconds{size / least_bytes_per_second},
      .upload = &contents,
      .signer = credentials_};
  if (!session_token_.empty()) request.headers.emplace_back("x-amz-security-token", session_token_);
  const Expected<HttpClient::Response> response = client.send(request);
  if (!response) return response.error();
  if (response->status / 100 == 2) return {};
  return Error{ErrorCode::refused, "the bucket answered " + std::to_string(response->status) +
                                       error_code_in(response->body)};
}

}  // namespace backstep
