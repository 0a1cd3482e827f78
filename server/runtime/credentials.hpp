#pragma once

#include <backstep/server/tokens.hpp>

#include "transport/cipher.hpp"

// What a server's key vouches for. <backstep/server/tokens.hpp> has the same for a key as text.

namespace backstep {

Expected<Buffer> issue_token(const Key& key, const TokenRequest& request);

/// The bearer token of the HTTP interface.
std::string derive_http_secret(const Key& key);

}  // namespace backstep
