#include "server/runtime/credentials.hpp"

#include <sodium/crypto_auth_hmacsha256.h>

#include "base/byte_io.hpp"
#include "server/platform/clock.hpp"
#include "server/runtime/address_option.hpp"
#include "text/values.hpp"
#include "transport/handshake/token.hpp"

namespace backstep {
namespace {

constexpr std::chrono::seconds max_token_lifetime = std::chrono::years{100};

}  // namespace

Expected<Buffer> issue_token(const Key& key, const TokenRequest& request, RoomId room,
                             std::size_t first_server_addresses) {
  if (request.lifetime.count() < 0 || request.lifetime > max_token_lifetime) {
    return Error{ErrorCode::invalid_argument, "a token's lifetime is from 0 s to 100 years"};
  }
  Grant grant{.protocol_id = request.protocol_id,
              .player = request.player.value_or(system_entropy().draw<PlayerId>()),
              .ticket = {.room = request.room,
                         .seat = request.seat,
                         .seat_count = request.seats,
                         .role = request.spectate ? Ticket::Role::spectator : Ticket::Role::player,
                         .options = request.match_options,
                         .room_id = room},
              .created = unix_now(),
              .trusted = request.trusted,
              .first_server_addresses = static_cast<std::uint8_t>(first_server_addresses)};
  grant.expires = grant.created + request.lifetime.count();
  for (const std::string& text : request.servers) {
    const Expected<ServerAddresses> server = find_addresses(text, "the server");
    if (!server) return server.error();
    if (server->front().port == 0) {
      return Error{ErrorCode::invalid_argument, "no client can reach a server at " + text};
    }
    grant.servers.push_back(server->front());
  }
  return mint_token(grant, key, system_entropy());
}

std::uint64_t derive_fleet_id(const Key& key, std::uint64_t protocol_id) {
  const Key derived = derive_key(key, bytes_of("backstep fleet " + std::to_string(protocol_id)));
  return ByteReader{derived}.get<std::uint64_t>();
}

std::string derive_http_secret(const Key& key) {
  return key_text(derive_key(key, bytes_of("backstep http")));
}

std::string sign_body(const std::string& http_secret, std::string_view body) {
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes_of(http_secret).data(), http_secret.size());
  crypto_auth_hmacsha256_update(&state, bytes_of(body).data(), body.size());
  std::array<std::uint8_t, crypto_auth_hmacsha256_BYTES> signature{};
  crypto_auth_hmacsha256_final(&state, signature.data());
  return key_text(signature);
}

}  // namespace backstep
