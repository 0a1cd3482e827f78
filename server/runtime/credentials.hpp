#pragma once

#include <backstep/server/tokens.hpp>

#include "transport/cipher.hpp"
#include "transport/handshake/ticket.hpp"

// What a server's key vouches for. <backstep/server/tokens.hpp> has the same for a key as text.

namespace backstep {

/// `room` is the opening that the token is for, or zero for any. The second number is as in a
/// Token.
Expected<Buffer> issue_token(const Key& key, const TokenRequest& request, RoomId room = {},
                             std::size_t first_server_addresses = 1);

/// The same for all servers that take each other's tokens, and no secret.
std::uint64_t derive_fleet_id(const Key& key, std::uint64_t protocol_id);

/// The bearer token of the HTTP interface.
std::string derive_http_secret(const Key& key);

/// The HMAC-SHA256 of `body` under the text of that secret, in hex.
std::string sign_body(const std::string& http_secret, std::string_view body);

}  // namespace backstep
