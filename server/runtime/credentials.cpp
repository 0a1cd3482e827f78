#include "server/runtime/credentials.hpp"

#include "base/byte_io.hpp"
#include "server/platform/clock.hpp"
#include "text/values.hpp"
#include "transport/handshake/token.hpp"

namespace backstep {
namespace {

constexpr std::chrono::seconds max_token_lifetime = std::chrono::years{100};

}  // namespace

Expected<Buffer> issue_token(const Key& key, const TokenRequest& request) {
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
  return mint_token(grant, key, system_entropy());
}

std::string derive_http_secret(const Key& key) {
  return key_text(derive_key(key, bytes_of("backstep http")));
}

}  // namespace backstep
