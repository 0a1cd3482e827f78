#pragma once

// Angles are in radians, and may be of any size. Results are within one lsb, or for `tan` within
// 2^-50 of the result where that is more. Odd and even functions are exactly so.

#include <bit>
#include <cstdint>

#include <backstep/math/arithmetic.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/interpolation.hpp>

namespace backstep {
namespace detail {

// A phase is an angle in 2^-64 of a turn, so that wrapping around reduces it.
inline constexpr std::uint64_t quarter_turn = std::uint64_t{1} << 62;

/// The phase of `|angle| / 2^halvings`, with 64 further bits.
template <FixedPoint Number>
constexpr wide::UInt128 long_phase(Number angle, int halvings = 0) {
  const std::uint64_t radians = wide::magnitude(angle.raw());
  const int point = Number::fraction_bits + halvings;
  return (wide::multiply(radians, wide::high(turns_per_radian_q128)) << (64 - point)) +
         (wide::multiply(radians, wide::low(turns_per_radian_q128)) >> point);
}

/// The phase of `|angle|`, to a small part of an lsb.
template <FixedPoint Number>
constexpr std::uint64_t phase(Number angle) {
  constexpr wide::UInt128 per_lsb = turns_per_radian_q128 >> Number::fraction_bits;
  const std::uint64_t radians = wide::magnitude(angle.raw());
  const std::uint64_t coarse = radians * wide::high(per_lsb);
  if constexpr (sizeof(Number) == 4) return coarse;
  return coarse + wide::multiply_high(radians, wide::low(per_lsb));
}

/// How far a phase is from the nearest zero of the sine, in quarter turns scaled by 2^63.
constexpr std::uint64_t fold(std::uint64_t phase) {
  return wide::magnitude(static_cast<std::int64_t>(phase << 1));
}

template <FixedPoint Number>
constexpr Number sine(std::uint64_t phase, bool negate) {
  return narrow<Number>(interpolate<terms_for<Number>>(sine_table, fold(phase)),
                        (phase >> 63 != 0) != negate);
}

/// The sine in Q3.61, to about 2^-58. Two more Taylor terms follow from those of the table.
constexpr std::int64_t precise_sine(std::uint64_t phase) {
  constexpr std::int64_t step_squared = multiply_q61(half_pi_q61, half_pi_q61) >> 2 * table_bits;
  const TablePosition position{fold(phase)};
  const auto& row = sine_table[position.row];
  const std::int64_t terms[] = {row[0],
                                row[1],
                                row[2],
                                row[3],
                                -multiply_q61(row[2], step_squared / 12),
                                -multiply_q61(row[3], step_squared / 20)};
  const std::int64_t value = horner<6>(terms, position.offset_q64);
  return phase >> 63 != 0 ? -value : value;
}

/// The cotangent of an angle below 2^-11, from the series 1/x - x/3.
template <FixedPoint Number>
constexpr Number small_cotangent(bool negative, wide::UInt128 turns_q128, CallSite site) {
  const int width = wide::bit_width(turns_q128);
  if (width < 90) return Number::saturated(negative, site);
  // The angle in radians is mantissa / 2^(188 - width), and the mantissa has 62 or 63 bits.
  const std::uint64_t mantissa =
      wide::multiply_high(wide::low(turns_q128 >> (width - 64)), std::uint64_t{pi_q61});
  const int point = width - 64;
  const std::uint64_t reciprocal = wide::divide(wide::UInt128{1} << 124, mantissa);
  const int excess = 188 - width - point;
  return Number::from_scaled(negative, reciprocal - (excess < 64 ? mantissa / 3 >> excess : 0),
                             point, site);
}

/// `acos(|x|)` in Q3.61, with `x` clamped.
template <FixedPoint Number>
constexpr std::int64_t arccosine(Number x) {
  constexpr int bits = Number::fraction_bits;
  constexpr std::uint64_t one = std::uint64_t{1} << bits;
  const std::uint64_t size = wide::magnitude(x.raw());
  if (size >= one) [[unlikely]]
    return 0;
  const std::uint64_t rest = one - size;
  // The root has five bits more than the format.
  const std::uint64_t root =
      wide::shifted_square_root<bits + 10>(static_cast<typename Number::RawType>(rest));
  const std::int64_t factor = interpolate<terms_for<Number>>(arccosine_table, rest << (63 - bits));
  return 4 * wide::multiply_high(factor, static_cast<std::int64_t>(root << (57 - bits)));
}

/// `angle`, or `axis - angle` if `mirror`, without a branch.
constexpr std::int64_t mirror_if(bool mirror, std::int64_t axis, std::int64_t angle) {
  const std::int64_t mask = mirror ? -1 : 0;
  return (angle ^ mask) + ((axis + 1) & mask);
}

}  // namespace detail

/// The sine.
template <FixedPoint Number>
constexpr Number sin(Number angle) {
  return detail::sine<Number>(detail::phase(angle), angle.raw() < 0);
}

/// The cosine.
template <FixedPoint Number>
constexpr Number cos(Number angle) {
  return detail::sine<Number>(detail::phase(angle) + detail::quarter_turn, false);
}

/// What `sin_cos` returns.
template <FixedPoint Number>
struct SinCos {
  Number sin;
  Number cos;
};

/// The same bits as `sin` and `cos`.
template <FixedPoint Number>
constexpr SinCos<Number> sin_cos(Number angle) {
  return {sin(angle), cos(angle)};
}

/// The tangent. It saturates close to its poles.
template <FixedPoint Number>
constexpr Number tan(Number angle, CallSite site = {}) {
  const wide::UInt128 twice = detail::long_phase(angle) << 1;
  const wide::UInt128 pole = wide::UInt128{1} << 127;
  const bool negative = (twice > pole) != (angle.raw() < 0);
  const wide::UInt128 to_pole = (twice > pole ? twice - pole : pole - twice) >> 1;
  if ((to_pole >> 114) == 0) return detail::small_cotangent<Number>(negative, to_pole, site);
  const std::uint64_t phase = wide::high(to_pole);
  const std::int64_t opposite = detail::precise_sine(detail::quarter_turn - phase);
  return Number::from_fraction(negative ? -opposite : opposite, detail::precise_sine(phase));
}

/// The arcsine, from -π/2 to π/2. `x` is clamped to ±1.
template <FixedPoint Number>
constexpr Number asin(Number x) {
  return detail::narrow<Number>(detail::half_pi_q61 - detail::arccosine(x), x.raw() < 0);
}

/// The arccosine, from 0 to π. `x` is clamped to ±1.
template <FixedPoint Number>
constexpr Number acos(Number x) {
  return detail::narrow<Number>(
      detail::mirror_if(x.raw() < 0, detail::pi_q61, detail::arccosine(x)));
}

/// The angle of the point (x, y), from -π to π. `atan2(0, 0)` is 0.
template <FixedPoint Number>
constexpr Number atan2(Number y, Like<Number> x) {
  constexpr int width = 2 * Number::fraction_bits;
  const auto rise = wide::magnitude(y.raw());
  const auto run = wide::magnitude(x.raw());
  const bool steep = rise > run;
  const auto longer = steep ? rise : run;
  if (longer == 0) [[unlikely]]
    return {};
  const wide::Double<typename Number::RawType> shorter{rise ^ run ^ longer};
  const std::uint64_t slope = wide::divide(shorter << (width - 1), longer);
  std::int64_t angle = detail::interpolate<detail::terms_for<Number>>(detail::arctangent_table,
                                                                      slope << (64 - width));
  angle = detail::mirror_if(steep, detail::half_pi_q61, angle);
  return detail::narrow<Number>(detail::mirror_if(x.raw() < 0, detail::pi_q61, angle), y.raw() < 0);
}

/// The arctangent, from -π/2 to π/2.
template <FixedPoint Number>
constexpr Number atan(Number x) {
  return atan2(x, 1);
}

}  // namespace backstep
