#include "transport/handshake/token.hpp"

#include <sodium.h>

#include "base/byte_io.hpp"

namespace backstep {
namespace {

constexpr std::chrono::seconds max_timeout = std::chrono::hours{1};

enum class Family : std::uint8_t { v4 = 1, v6 = 2 };

/// The standard stores IPv6 as eight little-endian groups.
Address::V6 swap_group_bytes(Address::V6 ip) {
  for (std::size_t i = 0; i < ip.size(); i += 2) std::swap(ip[i], ip[i + 1]);
  return ip;
}

void write_terms(ByteWriter& writer, const TokenTerms& terms) {
  writer.put(static_cast<std::int32_t>(terms.timeout / std::chrono::seconds{1}));
  writer.put(static_cast<std::uint32_t>(terms.servers.size()));
  for (const Address& server : terms.servers) {
    if (server.is_v4()) {
      writer.put(Family::v4);
      writer.put(server.ipv4());
    } else {
      writer.put(Family::v6);
      writer.put(swap_group_bytes(server.ip));
    }
    writer.put(server.port);
  }
  writer.put(terms.keys);
}

void read_terms(ByteReader& reader, TokenTerms& terms) {
  const std::chrono::seconds timeout{reader.get<std::int32_t>()};
  terms.timeout = timeout.count() > 0 ? std::min(timeout, max_timeout) : max_timeout;

  const auto count = reader.get<std::uint32_t>();
  if (count < 1 || count > max_token_servers) return reader.fail();
  terms.servers.resize(count);
  for (Address& server : terms.servers) {
    switch (reader.get<Family>()) {
      case Family::v4:
        server = Address::v4(reader.get<Address::V4>(), 0);
        break;
      case Family::v6:
        server = Address::v6(swap_group_bytes(reader.get<Address::V6>()), 0);
        break;
      default:
        return reader.fail();
    }
    server.port = reader.get<std::uint16_t>();
  }
  terms.keys = reader.get<KeyPair>();
}

/// The public fields that the secret part vouches for.
auto context_of(const EncryptedToken& encrypted) {
  std::array<std::uint8_t, token_version.size() + 16> context{};
  ByteWriter writer{context};
  writer.put(token_version);
  writer.put(encrypted.protocol_id);
  writer.put(encrypted.expires);
  return context;
}

Expected<> check(const Grant& grant) {
  if (grant.servers.empty() || grant.servers.size() > max_token_servers) {
    return Error{ErrorCode::invalid_argument, "A token lists from 1 to 32 server addresses, not " +
                                                  std::to_string(grant.servers.size()) + "."};
  }
  if (grant.timeout.count() < 1 || grant.timeout > max_timeout) {
    return Error{ErrorCode::invalid_argument, "A token's timeout is from 1 to 3600 seconds."};
  }
  if (grant.trusted.size() > max_trusted_size) {
    return Error{ErrorCode::limit_exceeded, "A token has space for 256 bytes of trusted data."};
  }
  if (grant.created < 0 || grant.expires < grant.created) {
    return Error{ErrorCode::invalid_argument,
                 "A token cannot be created before 1970, or expire before it is created."};
  }
  return {};
}

}  // namespace

Expected<Key> parse_key(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr std::string_view space = " \t\r\n";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  text = text.substr(0, text.find_last_not_of(space) + 1);

  Key key{};
  if (text.size() != 2 * key.size()) {
    return Error{ErrorCode::invalid_argument, "A key is 64 hex digits, but this one has " +
                                                  std::to_string(text.size()) + " characters."};
  }
  if (sodium_hex2bin(key.data(), key.size(), text.data(), text.size(), nullptr, nullptr, nullptr) !=
      0) {
    return Error{ErrorCode::invalid_argument,
                 "A key is 64 hex digits, but this one has other characters than 0-9 and a-f."};
  }
  return key;
}

std::string key_text(const Key& key) {
  std::array<char, 2 * sizeof key + 1> text{};
  return sodium_bin2hex(text.data(), text.size(), key.data(), key.size());
}

Expected<Buffer> mint_token(const Grant& grant, const Key& key, Entropy& entropy) {
  if (const auto checked = check(grant); !checked) return checked.error();
  const auto user_data = encode_ticket(grant.ticket);
  if (!user_data) return user_data.error();
  prepare_ciphers();

  const TokenTerms terms{grant.timeout, grant.servers, entropy.draw<KeyPair>()};
  EncryptedToken encrypted{grant.protocol_id, grant.expires, entropy.draw<LongNonce>()};
  ByteWriter secret{encrypted.secret};
  secret.put(grant.player);
  write_terms(secret, terms);
  secret.put(*user_data);
  if (secret.room() < sizeof(std::uint16_t) + grant.trusted.size() + tag_size) {
    return Error{ErrorCode::limit_exceeded,
                 "A token has no space for both its trusted data and so many server addresses."};
  }
  secret.put(static_cast<std::uint16_t>(grant.trusted.size()));
  secret.bytes(grant.trusted);
  encrypt(encrypted.secret, context_of(encrypted), encrypted.nonce, key);

  Buffer token(token_size);
  ByteWriter writer{token};
  writer.put(token_version);
  writer.put(encrypted.protocol_id);
  writer.put(grant.created);
  writer.put(encrypted.expires);
  writer.put(encrypted.nonce);
  writer.put(encrypted.secret);
  write_terms(writer, terms);
  writer.put(static_cast<std::uint8_t>(grant.first_server_addresses - 1));
  return token;
}

Expected<Token> parse_token(Bytes bytes) {
  if (bytes.size() != token_size) {
    return Error{ErrorCode::damaged, "A connect token is 2048 raw bytes, but this one has " +
                                         std::to_string(bytes.size()) +
                                         ". If it was sent as base64 or hex, decode it first."};
  }
  ByteReader reader{bytes};
  if (!std::ranges::equal(reader.bytes(token_version.size()), token_version)) {
    return Error{ErrorCode::incompatible, "This is not a netcode 1.02 connect token."};
  }
  Token token;
  token.encrypted.protocol_id = reader.get<std::uint64_t>();
  reader.get<std::int64_t>();  // When it was created.
  token.encrypted.expires = reader.get<std::int64_t>();
  token.encrypted.nonce = reader.get<LongNonce>();
  token.encrypted.secret = reader.get<decltype(EncryptedToken::secret)>();
  read_terms(reader, token);
  token.first_server_addresses =
      std::min<std::size_t>(reader.get<std::uint8_t>() + 1U, token.servers.size());
  if (!reader.ok()) return Error{ErrorCode::damaged, "The connect token's server list is damaged."};
  return token;
}

std::optional<DecryptedToken> decrypt_token(EncryptedToken encrypted, const Key& key) {
  if (!decrypt(encrypted.secret, context_of(encrypted), encrypted.nonce, key)) return std::nullopt;
  ByteReader reader{encrypted.secret};
  DecryptedToken token;
  token.player = reader.get<PlayerId>();
  read_terms(reader, token);
  token.user_data = reader.get<UserData>();
  const Bytes trusted = reader.bytes(reader.get<std::uint16_t>());
  if (!reader.ok() || trusted.size() > max_trusted_size) return std::nullopt;
  token.trusted.assign(trusted.begin(), trusted.end());
  return token;
}

}  // namespace backstep
