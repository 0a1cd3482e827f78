#pragma once

// The precision in which functions work before they round. A name that ends in `_qN` is scaled by
// 2^N.

#include <cstdint>

#include <backstep/math/wide.hpp>

namespace backstep::detail {

/// The tables divide the range from 0 to 1 into 2^table_bits steps.
inline constexpr int table_bits = 8;

inline constexpr std::int64_t one_q61 = std::int64_t{1} << 61;
inline constexpr std::int64_t pi_q61 = 0x6487'ed51'10b4'611a;
inline constexpr std::int64_t half_pi_q61 = pi_q61 / 2;
inline constexpr std::int64_t ln_2_q63 = 0x58b9'0bfb'e8e7'bcd6;
inline constexpr std::int64_t log2_e_q62 = 0x5c55'1d94'ae0b'f85e;
inline constexpr wide::UInt128 turns_per_radian_q128 =
    wide::join(0x28be'60db'9391'054a, 0x7f09'd5f4'7d4d'3770);

constexpr std::int64_t multiply_q61(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(wide::low((wide::multiply(a, b) + one_q61 / 2) >> 61));
}

}  // namespace backstep::detail
