#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

// Keys and connect tokens, for a backend. None of this needs a running server. A key is 64 hex
// digits, in either case.

namespace backstep {

/// A new random key.
std::string generate_key();

/// The key in a file, which may have white space around it and a byte order mark.
Expected<std::string> read_key_file(const std::string& path);

inline constexpr std::chrono::seconds default_token_lifetime = std::chrono::minutes{5};

/// What one player is allowed.
struct TokenRequest {
  std::vector<std::string> servers;  ///< From 1 to 32, as the server advertises them.
  std::uint64_t protocol_id = 0;
  std::optional<PlayerId> player;  ///< Otherwise random.
  std::string room;                ///< Up to 64 bytes. Empty for the server's default room.
  std::string match_options;       ///< Up to 184 bytes, which count if this token opens the room.
  std::optional<Seat> seat;        ///< The first of its seats; otherwise any that are free.
  std::uint8_t seats = 1;          ///< How many people play at the machine: up to 4.
  bool spectate = false;
  /// How long it can take a new seat. It can reclaim its own for as long as the match lives.
  std::chrono::seconds lifetime = default_token_lifetime;
  /// Up to 256 bytes that the game sees when the player joins, and that no client can forge:
  /// a verified name, a rank. What a room's roster says of the player comes first.
  Buffer trusted;
};

/// The 2,048 bytes of a netcode 1.02 connect token. Only its player may see them.
Expected<Buffer> make_token(std::string_view key, const TokenRequest& request);

/// The bearer token for the HTTP interface of a server with this key. It does not reveal the key.
Expected<std::string> http_secret(std::string_view key);

}  // namespace backstep
