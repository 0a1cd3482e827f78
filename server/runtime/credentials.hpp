#pragma once

#include <backstep/server/tokens.hpp>

#include "transport/cipher.hpp"
#include "transport/handshake/ticket.hpp"

// What a server's key vouches for. <backstep/server/tokens.hpp> has the same for a key as text.

namespace backstep {

/// With `own_room`, a server issues it for its own addresses. That is then the opening that the
/// token is for, or zero for any.
Expected<Buffer> issue_token(const Key& key, const TokenRequest& request,
                             std::optional<RoomId> own_room = {});

/// The bearer token of the HTTP interface.
std::string derive_http_secret(const Key& key);

/// The HMAC-SHA256 of `body` under the text of that secret, in hex.
std::string sign_body(const std::string& http_secret, std::string_view body);

}  // namespace backstep
