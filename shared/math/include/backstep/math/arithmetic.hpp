#pragma once

// The functions of fixed-point numbers that are exact, or correctly rounded.

#include <cstdint>

#include <backstep/math/fixed.hpp>
#include <backstep/math/product_sum.hpp>
#include <backstep/math/wide.hpp>

namespace backstep {
namespace detail {

/// Where `to` lies from `from`, in lsb. Unlike `to - from`, it always fits.
template <FixedPoint Number>
constexpr std::uint64_t gap(Number from, Number to) {
  return wide::negate_if(
      to < from, static_cast<std::uint64_t>(to.raw()) - static_cast<std::uint64_t>(from.raw()));
}

/// The number whose bits are the low ones of `bits`.
template <FixedPoint Number>
constexpr Number wrap(std::uint64_t bits) {
  return Number::from_raw(static_cast<typename Number::RawType>(bits));
}

}  // namespace detail

/// Sum, difference and product that wrap around instead of saturating, for phases and counters.
template <FixedPoint Number>
constexpr Number wrapping_add(Number a, Like<Number> b) {
  return detail::wrap<Number>(static_cast<std::uint64_t>(a.raw()) +
                              static_cast<std::uint64_t>(b.raw()));
}
template <FixedPoint Number>
constexpr Number wrapping_subtract(Number a, Like<Number> b) {
  return detail::wrap<Number>(static_cast<std::uint64_t>(a.raw()) -
                              static_cast<std::uint64_t>(b.raw()));
}
template <FixedPoint Number>
constexpr Number wrapping_multiply(Number a, Like<Number> b) {
  return detail::wrap<Number>(
      static_cast<std::uint64_t>(Number::rounded_product(a, b) >> Number::fraction_bits));
}

/// The distance from zero.
template <FixedPoint Number>
constexpr Number abs(Number x, CallSite site = {}) {
  return Number::from_magnitude(false, std::uint64_t{wide::magnitude(x.raw())}, site);
}

/// -1, 0 or 1.
template <FixedPoint Number>
constexpr Number sign(Number x) {
  return (x.raw() > 0 ? 1 : 0) - (x.raw() < 0 ? 1 : 0);
}

/// The smaller and the larger. The parentheses keep off the macros of <windows.h>.
template <FixedPoint Number>
constexpr Number(min)(Number a, Like<Number> b) {
  return b < a ? b : a;
}
template <FixedPoint Number>
constexpr Number(max)(Number a, Like<Number> b) {
  return a < b ? b : a;
}

/// The nearest number to `x` from `low` to `high`; `high` if they are the wrong way round.
template <FixedPoint Number>
constexpr Number clamp(Number x, Like<Number> low, Like<Number> high) {
  return (min)((max)(x, low), high);
}

/// The remainder with the divisor's sign, so that `mod(-1, 360)` is 359. `mod(x, 0)` is 0.
template <FixedPoint Number>
constexpr Number mod(Number x, Like<Number> divisor) {
  const Number rest = x % divisor;
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

/// `x - floor(x)`: at least 0 and below 1.
template <FixedPoint Number>
constexpr Number fraction(Number x) {
  return Number::from_raw(x.raw() & (Number{1}.raw() - 1));
}

/// The whole number at or below `x`.
template <FixedPoint Number>
constexpr Number floor(Number x) {
  return x - fraction(x);
}

/// The whole number at or above `x`.
template <FixedPoint Number>
constexpr Number ceil(Number x, CallSite site = {}) {
  return fraction(x) == 0 ? x : floor(x) + detail::Operand<Number>{1, site};
}

/// The nearest whole number, with halves away from zero.
template <FixedPoint Number>
constexpr Number round(Number x, CallSite site = {}) {
  const auto half = Number{1}.raw() / 2;
  return fraction(x).raw() >= half + (x < 0 ? 1 : 0) ? ceil(x, site) : floor(x);
}

/// `from + (to - from) * t`, rounded once: exactly `from` at 0 and `to` at 1. `t` is not clamped.
template <FixedPoint Number>
constexpr Number lerp(Like<Number> from, Like<Number> to, Number t, CallSite site = {}) {
  return (product(from, 1) + product(to, t) - product(from, t)).rounded(site);
}

/// The `t` at which `lerp(from, to, t)` is `x`. An empty range divides by zero.
template <FixedPoint Number>
constexpr Number inverse_lerp(Like<Number> from, Like<Number> to, Number x, CallSite site = {}) {
  detail::SignedMagnitude part{detail::gap(from, x)};
  part.negative = (x < from) != (to < from);
  return Number::from_fraction(part, detail::gap(from, to), site);
}

/// `from` moved toward `to` by at most `step`, never past it. A negative step counts as zero.
template <FixedPoint Number>
constexpr Number approach(Number from, Like<Number> to, Like<Number> step) {
  if (step <= 0) return from;
  if (detail::gap(from, to) <= static_cast<std::uint64_t>(step.raw())) return to;
  return from < to ? from + step : from - step;
}

/// The square root; zero for a negative number.
template <FixedPoint Number>
constexpr Number sqrt(Number x) {
  if (x.raw() <= 0) [[unlikely]]
    return {};
  return detail::wrap<Number>(wide::shifted_square_root<Number::fraction_bits>(x.raw()));
}

/// `sqrt(x * x + y * y)`, right whenever the result fits.
template <FixedPoint Number>
constexpr Number hypot(Number x, Like<Number> y, CallSite site = {}) {
  return (product(x, x) + product(y, y)).root(site);
}

}  // namespace backstep
