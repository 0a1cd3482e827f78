#pragma once

#include "base/bits.hpp"

namespace backstep {

/// Writes how `input` differs from `base`, which has the same size. For each group of eight bytes:
/// whether it changed (unless it is the only group), a mask of its changed bytes, and for each of
/// those either a step of 1 to 8 up or down, as sticks make, or the new byte.
void write_input_delta(BitWriter& out, Bytes base, Bytes input);

/// Applies such a difference to `input`, which holds the base.
void read_input_delta(BitReader& in, MutableBytes input);

constexpr std::size_t max_input_delta_bits(std::size_t input_size) {
  return input_size * 10 + (input_size + 7) / 8;
}

}  // namespace backstep
