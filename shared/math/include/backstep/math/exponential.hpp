#pragma once

// Powers and logarithms. Results are within one lsb, or 2^-50 of the result where that is more.

#include <bit>
#include <cstdint>

#include <backstep/math/arithmetic.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/interpolation.hpp>

namespace backstep {
namespace detail {

/// ±2^x.
template <FixedPoint Number>
constexpr Number power_of_two(std::int64_t x_q56, bool negative, CallSite site) {
  // A large result has as many significant bits as the format has in all, so it needs more terms.
  constexpr int terms = sizeof(Number) == 4 ? 4 : 5;
  const auto mantissa = static_cast<std::uint64_t>(
      interpolate<terms>(exponential_table, static_cast<std::uint64_t>(x_q56) << 8 >> 1));
  const auto whole = static_cast<int>(x_q56 >> 56);
  constexpr int bits = Number::fraction_bits;
  if (whole < -3 - bits || whole > bits - 4) [[unlikely]] {
    return Number::from_scaled(negative, mantissa, 61 - whole, site);
  }
  return wrap<Number>(wide::negate_if(negative, ((mantissa >> (60 - bits - whole)) + 1) >> 1));
}

/// What a power is when its exponent is far out of range.
template <FixedPoint Number>
constexpr Number vanished_or_saturated(Number exponent, CallSite site) {
  return exponent < 0 ? Number{} : Number::saturated(false, site);
}

template <FixedPoint Number>
constexpr std::int64_t logarithm_q56(Number x) {
  const auto raw = static_cast<std::uint64_t>(x.raw() > 0 ? x.raw() : 1);
  const int zeros = std::countl_zero(raw);
  const std::int64_t whole = 63 - Number::fraction_bits - zeros;
  return (whole << 56) +
         (interpolate<terms_for<Number>>(logarithm_table, raw << zeros << 1 >> 1) >> 5);
}

/// A positive number in binary floating point, `mantissa * 2^exponent`, made of integers. The
/// mantissa's top bit is set.
struct Scaled {
  std::uint64_t mantissa;
  int exponent;

  static constexpr Scaled of(wide::UInt128 value, int exponent) {
    const int width = wide::bit_width(value);
    return {wide::high(value << (128 - width)), exponent + width - 64};
  }
  friend constexpr Scaled operator*(Scaled a, Scaled b) {
    return of(wide::multiply(a.mantissa, b.mantissa), a.exponent + b.exponent);
  }
};

/// `1/n + s^2/(n + 2) + s^4/(n + 4)` and so on, as far as `atanh(s) / s` needs.
template <int n>
constexpr std::int64_t atanh_series(std::int64_t s_squared) {
  if constexpr (n == 25) {
    return one_q61 / n;
  } else {
    return one_q61 / n + multiply_q61(atanh_series<n + 2>(s_squared), s_squared);
  }
}

/// `|log2(x)|` for x other than 1. Its error is relative, which the table's is not: `pow` may
/// multiply a tiny logarithm by a huge exponent.
constexpr Scaled precise_logarithm(Scaled x) {
  // With x = 2^whole * m and m from 3/4 to 3/2, ln(m) = 2 atanh(s), where s = (m - 1) / (m + 1).
  const int halve = x.mantissa >> 62 == 3 ? 1 : 0;
  const auto m = static_cast<std::int64_t>(x.mantissa >> (2 + halve));
  const auto inverse = static_cast<std::int64_t>(
      wide::divide(wide::UInt128{1} << 123, static_cast<std::uint64_t>(m + one_q61)));
  const std::int64_t s = multiply_q61(m - one_q61, inverse / 2);
  const std::int64_t s_squared = multiply_q61(s, s);
  const std::int64_t series = atanh_series<1>(s_squared);
  const std::int64_t slope = multiply_q61(multiply_q61(series, inverse), log2_e_q62 / 2);
  const std::int64_t whole = x.exponent + 63 + halve;
  const wide::UInt128 log_q120 = wide::join(static_cast<std::uint64_t>(whole << 56), 0) +
                                 wide::multiply((m - one_q61) / 4, slope);
  return Scaled::of((log_q120 >> 127) != 0 ? wide::UInt128{0} - log_q120 : log_q120, -120);
}

/// `x^n` by squaring, which is exact whenever the result is. Its error grows with `n`.
constexpr Scaled small_power(Scaled x, SignedMagnitude n) {
  Scaled result = Scaled::of(1, 0);
  for (std::uint64_t rest = n.magnitude; rest != 0; rest /= 2, x = x * x) {
    if (rest % 2 != 0) result = result * x;
  }
  if (!n.negative) return result;
  return Scaled::of(wide::divide(wide::UInt128{1} << 126, result.mantissa), -126 - result.exponent);
}

/// `x^(y / 2^point)`, where `point` is 0 unless `x` is positive.
template <FixedPoint Number>
constexpr Number power(Number x, SignedMagnitude y, int point, CallSite site) {
  const bool negative = x < 0 && y.magnitude % 2 != 0;
  if (y.magnitude == 0 || x == 1 || x == -1) return negative ? -1 : 1;
  if (x == 0) return y.negative ? Number::saturated(false, site) : Number{};
  const Scaled base = Scaled::of(wide::magnitude(x.raw()), -Number::fraction_bits);
  if (point == 0 && y.magnitude <= 256) {
    const Scaled result = small_power(base, y);
    return Number::from_scaled(negative, result.mantissa, -result.exponent, site);
  }
  const Scaled size = precise_logarithm(base) * Scaled::of(y.magnitude, -point);
  const int shift = -56 - size.exponent;
  std::int64_t size_q56 = std::int64_t{64} << 56;
  if (shift >= 2) size_q56 = static_cast<std::int64_t>(shift < 64 ? size.mantissa >> shift : 0);
  const bool shrinks = (x > -1 && x < 1) != y.negative;
  return power_of_two<Number>(shrinks ? -size_q56 : size_q56, negative, site);
}

}  // namespace detail

/// 2^x. Exact for whole `x`.
template <FixedPoint Number>
constexpr Number exp2(Number x, CallSite site = {}) {
  if (x < -64 || x > 64) [[unlikely]]
    return detail::vanished_or_saturated(x, site);
  return detail::power_of_two<Number>(std::int64_t{x.raw()} << (56 - Number::fraction_bits), false,
                                      site);
}

/// e^x.
template <FixedPoint Number>
constexpr Number exp(Number x, CallSite site = {}) {
  if (x < -31 || x > 31) [[unlikely]]
    return detail::vanished_or_saturated(x, site);
  const std::int64_t x_q58 = std::int64_t{x.raw()} << (58 - Number::fraction_bits);
  return detail::power_of_two<Number>(wide::multiply_high(x_q58, detail::log2_e_q62), false, site);
}

/// The logarithm to base 2. An `x` that is not positive counts as one lsb.
template <FixedPoint Number>
constexpr Number log2(Number x) {
  return detail::narrow<Number, 56>(detail::logarithm_q56(x));
}

/// The natural logarithm. An `x` that is not positive counts as one lsb.
template <FixedPoint Number>
constexpr Number log(Number x) {
  return detail::narrow<Number, 55>(
      wide::multiply_high(detail::logarithm_q56(x), detail::ln_2_q63));
}

/// `x` to a whole power, exact if the format can hold the result. `pow(0, 0)` is 1, and a negative
/// power of 0 saturates.
template <FixedPoint Number>
constexpr Number pow(Number x, detail::Integer auto exponent, CallSite site = {}) {
  return detail::power(x, exponent, 0, site);
}

/// `x` to any power. Unless the exponent is whole, a negative `x` counts as 0.
template <FixedPoint Number>
constexpr Number pow(Number x, Number exponent, CallSite site = {}) {
  if (fraction(exponent) == 0) return pow(x, exponent.to_int(), site);
  return detail::power((max)(x, 0), exponent.raw(), Number::fraction_bits, site);
}

}  // namespace backstep
