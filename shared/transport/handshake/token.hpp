#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

#include "transport/address.hpp"
#include "transport/cipher.hpp"
#include "transport/entropy.hpp"
#include "transport/handshake/ticket.hpp"

// The connect token of the netcode 1.02 standard, so that existing libraries can mint it.

namespace backstep {

/// Reads 64 hex digits in either case, ignoring white space around them and a byte order mark.
/// The error never quotes the text.
Expected<Key> parse_key(std::string_view text);

/// The 64 hex digits that parse_key reads.
std::string key_text(const Key& key);

/// The key of a server that was given none. It is published, so it keeps nobody out.
inline constexpr Key development_key =
    std::bit_cast<Key>(std::to_array("backstep public development key"));

inline constexpr std::size_t token_size = 2048;
inline constexpr std::size_t max_token_servers = 32;
inline constexpr std::size_t max_trusted_size = 256;

/// What a backend grants to one player.
struct Grant {
  std::uint64_t protocol_id = 0;
  PlayerId player{};
  Ticket ticket;
  std::vector<Address> servers;      ///< From 1 to max_token_servers.
  std::int64_t created = 0;          ///< In Unix seconds.
  std::int64_t expires = 0;          ///< In Unix seconds.
  std::chrono::seconds timeout{10};  ///< The silence that ends a connection.
  /// What the backend vouches for about the player. It lies where the standard has padding.
  Buffer trusted;
  std::uint8_t first_server_addresses = 1;  ///< As in a Token.
};

/// The token_size bytes of a new token. They hold secrets: only their player may see them.
Expected<Buffer> mint_token(const Grant& grant, const Key& key, Entropy& entropy);

/// The part of a token that the client passes on to the server, and cannot read or change.
struct EncryptedToken {
  std::uint64_t protocol_id = 0;
  std::int64_t expires = 0;
  LongNonce nonce{};
  std::array<std::uint8_t, 1024> secret{};
};

/// What a token tells both its client and its server.
struct TokenTerms {
  Duration timeout{};  ///< From a second to an hour; a token that asks for none gets the hour.
  std::vector<Address> servers;
  KeyPair keys;
};

/// A token, as its client sees it.
struct Token : TokenTerms {
  EncryptedToken encrypted;
  /// How many of its first addresses lead to one server. Each of the others is a server of its own,
  /// as the standard has it. This too lies in the standard's padding.
  std::size_t first_server_addresses = 1;
};

Expected<Token> parse_token(Bytes bytes);

/// A token, as its server sees it.
struct DecryptedToken : TokenTerms {
  PlayerId player{};
  UserData user_data{};
  Buffer trusted;
};

/// Nothing if the token was altered, or minted with another key.
std::optional<DecryptedToken> decrypt_token(EncryptedToken encrypted, const Key& key);

/// Opens every token and every connection request.
inline constexpr auto token_version =
    std::bit_cast<std::array<std::uint8_t, 13>>(std::to_array("NETCODE 1.02"));

}  // namespace backstep
