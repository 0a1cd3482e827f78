#include "transport/entropy.hpp"

#include <sodium.h>

#include "transport/cipher.hpp"

namespace backstep {
namespace {

struct SystemEntropy final : Entropy {
  SystemEntropy() { prepare_ciphers(); }
  void fill(MutableBytes bytes) override { randombytes_buf(bytes.data(), bytes.size()); }
};

}  // namespace

Entropy& system_entropy() {
  static SystemEntropy entropy;
  return entropy;
}

SeededEntropy::SeededEntropy(std::uint64_t seed) : seed_(seed) { prepare_ciphers(); }

void SeededEntropy::fill(MutableBytes bytes) {
  if (bytes.empty()) return;
  const auto stream = std::bit_cast<Key>(std::array<std::uint64_t, 4>{seed_, draws_++});
  randombytes_buf_deterministic(bytes.data(), bytes.size(), stream.data());
}

}  // namespace backstep
