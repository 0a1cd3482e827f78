#include <backstep/server/tokens.hpp>

#include "protocol/byte_io.hpp"
#include "protocol/token.hpp"
#include "server/clock.hpp"
#include "server/files.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_key_file_size = 4096;
constexpr std::chrono::seconds max_token_lifetime = std::chrono::years{100};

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
  if (request.lifetime.count() < 0 || request.lifetime > max_token_lifetime) {
    return Error{ErrorCode::invalid_argument, "a token's lifetime is from 0 s to 100 years"};
  }
  Grant grant{.protocol_id = request.protocol_id,
              .player = request.player.value_or(system_entropy().draw<PlayerId>()),
              .ticket = {.room = request.room,
                         .seat = request.seat,
                         .seat_count = request.seats,
                         .role = request.spectate ? Ticket::Role::spectator : Ticket::Role::player,
                         .options = request.match_options},
              .created = unix_now()};
  grant.expires = grant.created + request.lifetime.count();
  for (const std::string& text : request.servers) {
    const Expected<Address> server = parse_address(text, "the server");
    if (!server) return server.error();
    if (server->port == 0) {
      return Error{ErrorCode::invalid_argument, "no client can reach a server at " + text};
    }
    grant.servers.push_back(*server);
  }
  return mint_token(grant, *parsed, system_entropy());
}

Expected<std::string> http_secret(std::string_view key) {
  const Expected<Key> parsed = parse_key(key);
  if (!parsed) return parsed.error();
  return key_text(derive_key(*parsed, transport::bytes_of("backstep http")));
}

}  // namespace backstep
