#include "transport/cipher.hpp"

#include <cassert>
#include <cstdlib>
#include <cstring>

#include <sodium.h>

namespace backstep {
namespace {

using ShortNonce = std::array<std::uint8_t, crypto_aead_chacha20poly1305_ietf_NPUBBYTES>;

ShortNonce nonce_of(std::uint64_t counter) {
  ShortNonce nonce{};
  std::memcpy(&nonce[nonce.size() - sizeof counter], &counter, sizeof counter);
  return nonce;
}

}  // namespace

void prepare_ciphers() {
  // This fails only if libsodium cannot take its own lock, and then nothing is safe to do.
  static const bool ready = sodium_init() >= 0;
  if (!ready) std::abort();
}

void encrypt(MutableBytes box, Bytes context, std::uint64_t counter, const Key& key) {
  assert(box.size() >= tag_size);
  crypto_aead_chacha20poly1305_ietf_encrypt(box.data(), nullptr, box.data(), box.size() - tag_size,
                                            context.data(), context.size(), nullptr,
                                            nonce_of(counter).data(), key.data());
}

bool decrypt(MutableBytes box, Bytes context, std::uint64_t counter, const Key& key) {
  return crypto_aead_chacha20poly1305_ietf_decrypt(box.data(), nullptr, nullptr, box.data(),
                                                   box.size(), context.data(), context.size(),
                                                   nonce_of(counter).data(), key.data()) == 0;
}

void encrypt(MutableBytes box, Bytes context, const LongNonce& nonce, const Key& key) {
  assert(box.size() >= tag_size);
  crypto_aead_xchacha20poly1305_ietf_encrypt(box.data(), nullptr, box.data(), box.size() - tag_size,
                                             context.data(), context.size(), nullptr, nonce.data(),
                                             key.data());
}

bool decrypt(MutableBytes box, Bytes context, const LongNonce& nonce, const Key& key) {
  return crypto_aead_xchacha20poly1305_ietf_decrypt(box.data(), nullptr, nullptr, box.data(),
                                                    box.size(), context.data(), context.size(),
                                                    nonce.data(), key.data()) == 0;
}

Key derive_key(const Key& key, Bytes context) {
  Key derived{};
  crypto_generichash(derived.data(), derived.size(), context.data(), context.size(), key.data(),
                     key.size());
  return derived;
}

}  // namespace backstep
