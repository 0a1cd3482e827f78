#pragma once

#include <backstep/math/random.hpp>
#include <backstep/types.hpp>

namespace backstep::testing {

inline Buffer random_bytes(Random& random, std::size_t size) {
  Buffer bytes(size);
  for (std::uint8_t& byte : bytes) byte = std::uint8_t(random.next());
  return bytes;
}

/// Leaves it, nudges it or replaces some of it.
inline void vary(Random& random, MutableBytes input) {
  for (int changes = random.below(4) * random.below(3); changes > 0; --changes) {
    input[random.below(input.size())] +=
        std::uint8_t(random.below(2) == 0 ? random.between(-9, 9) : random.below(256));
  }
}

}  // namespace backstep::testing
