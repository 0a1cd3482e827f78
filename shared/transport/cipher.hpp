#pragma once

#include <array>

#include <backstep/types.hpp>

// The few things that the transport asks of libsodium. A "box" is a message followed by tag_size
// bytes for its tag; it is encrypted and decrypted in place, and `context` is authenticated with
// it.

namespace backstep {

using Key = std::array<std::uint8_t, 32>;

/// A nonce that is long enough to be drawn at random.
using LongNonce = std::array<std::uint8_t, 24>;

/// A key for each direction.
struct KeyPair {
  Key to_server{};
  Key to_client{};
};

inline constexpr std::size_t tag_size = 16;

/// Lets libsodium choose its fastest code. Cheap to repeat, from any thread.
void prepare_ciphers();

/// ChaCha20-Poly1305. A key must never protect twice with one counter.
void encrypt(MutableBytes box, Bytes context, std::uint64_t counter, const Key& key);
[[nodiscard]] bool decrypt(MutableBytes box, Bytes context, std::uint64_t counter, const Key& key);

/// XChaCha20-Poly1305.
void encrypt(MutableBytes box, Bytes context, const LongNonce& nonce, const Key& key);
[[nodiscard]] bool decrypt(MutableBytes box, Bytes context, const LongNonce& nonce, const Key& key);

/// Keyed BLAKE2b-256.
Key derive_key(const Key& key, Bytes context);

}  // namespace backstep
