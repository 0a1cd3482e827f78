#pragma once

// Integers of twice the machine's width. Every function here has one mathematically defined result,
// so the shortcuts that some platforms take cannot change it.

#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <type_traits>

#ifdef _MSC_VER
#include <cmath>

#include <intrin.h>
#endif

// Define BACKSTEP_PORTABLE_MATH to take the path of a compiler that has no 128-bit integer.
#if defined(__SIZEOF_INT128__) && !defined(_MSC_VER) && !defined(BACKSTEP_PORTABLE_MATH)
#define BACKSTEP_NATIVE_INT128
#endif

#ifdef __GNUC__
#define BACKSTEP_RARELY_CALLED [[gnu::cold, gnu::noinline]]
#else
#define BACKSTEP_RARELY_CALLED
#endif

namespace backstep::wide {

/// An unsigned 128-bit integer that wraps, for compilers that have none. Shifts are by 0 to 127.
struct PortableUInt128 {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  constexpr PortableUInt128() = default;
  constexpr PortableUInt128(std::uint64_t value) : low(value) {}
  constexpr PortableUInt128(std::uint64_t upper, std::uint64_t lower) : high(upper), low(lower) {}
  explicit constexpr operator std::uint64_t() const { return low; }

  constexpr auto operator<=>(const PortableUInt128&) const = default;

  friend constexpr PortableUInt128 operator+(PortableUInt128 a, PortableUInt128 b) {
    return {a.high + b.high + (a.low + b.low < a.low ? 1U : 0U), a.low + b.low};
  }
  friend constexpr PortableUInt128 operator-(PortableUInt128 a, PortableUInt128 b) {
    return {a.high - b.high - (a.low < b.low ? 1U : 0U), a.low - b.low};
  }
  friend constexpr PortableUInt128 operator*(PortableUInt128 a, PortableUInt128 b) {
    return {high_product(a.low, b.low) + a.high * b.low + a.low * b.high, a.low * b.low};
  }
  friend constexpr PortableUInt128 operator<<(PortableUInt128 a, int bits) {
    if (bits >= 64) return {a.low << (bits - 64), 0};
    return {a.high << bits | a.low >> 1 >> (63 - bits), a.low << bits};
  }
  friend constexpr PortableUInt128 operator>>(PortableUInt128 a, int bits) {
    if (bits >= 64) return {0, a.high >> (bits - 64)};
    return {a.high >> bits, a.low >> bits | a.high << 1 << (63 - bits)};
  }

 private:
  static constexpr std::uint64_t high_product(std::uint64_t a, std::uint64_t b) {
#if defined(_MSC_VER) && defined(_WIN64)
    if (!std::is_constant_evaluated()) return __umulh(a, b);
#endif
    constexpr std::uint64_t half = 0xffff'ffff;
    const std::uint64_t first = (a >> 32) * (b & half) + ((a & half) * (b & half) >> 32);
    const std::uint64_t second = (a & half) * (b >> 32) + (first & half);
    return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
  }
};

/// Has `+ - * << >>` and comparisons on every platform. Signed values are two's complement.
#ifdef BACKSTEP_NATIVE_INT128
__extension__ using UInt128 = unsigned __int128;
#else
using UInt128 = PortableUInt128;
#endif

/// The unsigned integer that holds the product of two `Raw`.
template <class Raw>
using Double = std::conditional_t<sizeof(Raw) == 8, UInt128, std::uint64_t>;

/// The halves of a 128-bit integer, and the integer of two halves.
constexpr std::uint64_t low(UInt128 value) { return static_cast<std::uint64_t>(value); }
constexpr std::uint64_t high(UInt128 value) { return low(value >> 64); }
constexpr UInt128 join(std::uint64_t upper, std::uint64_t lower) {
  return (UInt128{upper} << 64) + lower;
}

/// The number of bits up to and including the highest one that is set.
constexpr int bit_width(UInt128 value) {
  return high(value) != 0 ? 128 - std::countl_zero(high(value)) : 64 - std::countl_zero(low(value));
}

/// `value`, or its two's complement if `negate`. It does not branch, since signs predict badly.
template <std::unsigned_integral Unsigned>
constexpr Unsigned negate_if(bool negate, Unsigned value) {
  const Unsigned mask = Unsigned{0} - static_cast<Unsigned>(negate);
  return (value ^ mask) - mask;
}

/// The absolute value, which for the lowest integer fits only the unsigned type.
template <std::signed_integral Raw>
constexpr std::make_unsigned_t<Raw> magnitude(Raw value) {
  const auto bits = static_cast<std::make_unsigned_t<Raw>>(value);
  return value < 0 ? 0 - bits : bits;
}

/// The whole product.
constexpr UInt128 multiply(std::uint64_t a, std::uint64_t b) { return UInt128{a} * b; }
constexpr std::uint64_t multiply(std::uint32_t a, std::uint32_t b) { return std::uint64_t{a} * b; }

/// The whole product, in two's complement.
constexpr std::uint64_t multiply(std::int32_t a, std::int32_t b) {
  return static_cast<std::uint64_t>(std::int64_t{a} * b);
}
constexpr UInt128 multiply(std::int64_t a, std::int64_t b) {
#ifdef BACKSTEP_NATIVE_INT128
  return static_cast<UInt128>(__extension__ static_cast<__int128>(a) * b);
#else
  const auto excess = static_cast<std::uint64_t>(a >> 63 & b) + (b >> 63 & a);
  return multiply(static_cast<std::uint64_t>(a), static_cast<std::uint64_t>(b)) - join(excess, 0);
#endif
}

/// The product divided by 2^64, rounded down.
constexpr std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
  return high(multiply(a, b));
}
constexpr std::int64_t multiply_high(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(high(multiply(a, b)));
}

/// `divide` without the platform's help: schoolbook division in two digits of 32 bits.
constexpr std::uint64_t divide_by_digits(UInt128 dividend, std::uint64_t divisor) {
  const int shift = std::countl_zero(divisor | 1);
  dividend = dividend << shift;
  divisor <<= shift;
  std::uint64_t rest = high(dividend);
  std::uint64_t quotient = 0;
  for (int position = 32; position >= 0; position -= 32) {
    const UInt128 part = (UInt128{rest} << 32) + (low(dividend) >> position & 0xffff'ffff);
    // With the divisor's top bit set, this guess is never low and at most two too high.
    std::uint64_t digit = rest / (divisor >> 32);
    while (multiply(digit, divisor) > part) --digit;
    rest = low(part) - digit * divisor;
    quotient = quotient << 32 | digit;
  }
  return quotient;
}

/// The quotient, rounded down. It must fit the divisor's type: the dividend's upper half must be
/// below the divisor.
constexpr std::uint64_t divide(UInt128 dividend, std::uint64_t divisor) {
#if defined(BACKSTEP_NATIVE_INT128) && defined(__x86_64__)
  if (!std::is_constant_evaluated()) {
    // Compilers do not know that the quotient fits, and call a general routine. `volatile` keeps
    // the instruction, which traps, behind the caller's check.
    std::uint64_t quotient = low(dividend);
    std::uint64_t rest = high(dividend);
    __asm__ volatile("div %2" : "+&a"(quotient), "+&d"(rest) : "r"(divisor) : "cc");
    return quotient;
  }
#endif
  return divide_by_digits(dividend, divisor);
}
constexpr std::uint32_t divide(std::uint64_t dividend, std::uint32_t divisor) {
  return static_cast<std::uint32_t>(dividend / divisor);
}

/// `square_root` without the platform's help, by Newton's method from above.
BACKSTEP_RARELY_CALLED constexpr std::uint64_t square_root_by_newton(UInt128 square) {
  if (square == 0) return 0;
  std::uint64_t root = std::uint64_t{1} << ((bit_width(square) + 1) / 2);
  while (multiply(root, root) > square) root = (root + divide(square, root)) / 2;
  return root + (square - multiply(root, root) > root ? 1U : 0U);
}

/// The processor's square root. The built-ins spare a game the cost of including <cmath>.
template <std::floating_point Real>
Real estimate_root(Real square) {
#ifdef _MSC_VER
  return std::sqrt(square);
#else
  if constexpr (sizeof(Real) == 4) {
    return __builtin_sqrtf(square);
  } else {
    return __builtin_sqrt(square);
  }
#endif
}

/// The square root, rounded to nearest, of a number whose two top bits are clear. `estimate` is
/// roughly that number, and below 2^120.
///
/// The processor's root of the estimate is only a guess, which is checked in integers and thrown
/// away if wrong. No rounding mode, precision or compiler flag can therefore change the result.
template <class Square, std::floating_point Real>
constexpr std::uint64_t square_root(Square square, Real estimate) {
  if (!std::is_constant_evaluated()) {
    // A double is precise enough to aim just below the root; a float may miss on either side.
    constexpr bool coarse = sizeof(Real) == 4;
    const Real root =
        coarse ? estimate_root(estimate) : estimate_root(estimate) * static_cast<Real>(1 - 0x1p-51);
    // Whatever the guess, the mask keeps the check from overflowing.
    constexpr std::int64_t mask = sizeof(Square) == 8 ? INT32_MAX : INT64_MAX / 8;
    const auto guess = static_cast<std::uint64_t>(static_cast<std::int64_t>(root) & mask);
    const Square rest = square - Square{guess} * guess;
    if constexpr (coarse) {
      // The distance from (guess - 1)^2 tells which of three neighbours is nearest, if any is.
      if (const std::uint64_t past = rest + guess * 2 - 1; past < guess * 5) [[likely]] {
        return guess - (past < guess ? 1U : 0U) + (past >= guess * 3 ? 1U : 0U);
      }
    } else if (rest <= guess * 3) [[likely]] {
      return guess + (static_cast<std::uint64_t>(rest) > guess ? 1U : 0U);
    }
  }
  return square_root_by_newton(square);
}

/// The square root, rounded to nearest, of a number below 2^62 or 2^126.
constexpr std::uint64_t square_root(std::uint64_t square) {
  return square_root(square, static_cast<double>(static_cast<std::int64_t>(square)));
}
constexpr std::uint64_t square_root(UInt128 square) {
  if ((square >> 110) != 0) return square_root_by_newton(square);
  const auto upper = static_cast<std::int64_t>(low(square >> 63));
  const auto lower = static_cast<std::int64_t>(low(square) << 1 >> 1);
  return square_root(square, static_cast<double>(upper) * 0x1p63 + static_cast<double>(lower));
}

/// The root of `value * 2^shift`, rounded to nearest. `value` is not negative, and `shift`
/// leaves the root within 24 or 48 bits, so that a 32-bit `value` can use the faster `float`.
template <int shift, std::signed_integral Raw>
constexpr std::uint64_t shifted_square_root(Raw value) {
  using Real = std::conditional_t<sizeof(Raw) == 4, float, double>;
  return square_root(Double<Raw>{static_cast<std::make_unsigned_t<Raw>>(value)} << shift,
                     static_cast<Real>(value) * static_cast<Real>(std::int64_t{1} << shift));
}

}  // namespace backstep::wide
