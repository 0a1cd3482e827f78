#include <backstep/server/tokens.hpp>

#include "server/platform/files.hpp"
#include "server/runtime/credentials.hpp"
#include "transport/handshake/token.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_key_file_size = 4096;

}  // namespace

std::string generate_key() { return key_text(system_entropy().draw<Key>()); }

Expected<std::string> read_key_file(const std::string& path) {
  const Expected<std::string> text = read_small_file(path, max_key_file_size);
  if (!text && parse_key(path)) {
    // The usual error would repeat the path, and so put the key into a log.
    return Error{ErrorCode::invalid_argument, "give the path of a key file, not the key itself"};
  }
  if (!text) return text.error();
  const Expected<Key> key = parse_key(*text);
  if (key) return key_text(*key);
  return Error{key.error().code, "the key file " + path + " holds no key. " + key.error().message +
                                     " Make one with `backstep keygen`."};
}

Expected<Buffer> make_token(std::string_view key, const TokenRequest& request) {
  const Expected<Key> parsed = parse_key(key);
  if (!parsed) return parsed.error();
  return issue_token(*parsed, request);
}

Expected<std::string> http_secret(std::string_view key) {
  const Expected<Key> parsed = parse_key(key);
  if (!parsed) return parsed.error();
  return derive_http_secret(*parsed);
}

}  // namespace backstep
