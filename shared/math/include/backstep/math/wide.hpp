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
  return negate_if(value < 0, static_cast<std::make_unsigned_t<Raw>>(value));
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
constexpr std::uint64_t square_root_by_newton(UInt128 square) {
  if (square == 0) return 0;
  std::uint64_t root = std::uint64_t{1} << ((bit_width(square) + 1) / 2);
  while (multiply(root, root) > square) root = (root + divide(square, root)) / 2;
  return root + (square - multiply(root, root) > root ? 1U : 0U);
}

/// The square root, rounded to nearest, of a number whose two top bits are clear. `estimate` is
/// roughly that number.
///
/// The processor's root of the estimate is only a guess, which is checked in integers and thrown
/// away if wrong. No rounding mode, precision or compiler flag can therefore change the result.
template <class Square>
constexpr std::uint64_t square_root(Square square, double estimate) {
  if (!std::is_constant_evaluated()) {
#ifdef _MSC_VER
    const double root = std::sqrt(estimate);
#else
    const double root = __builtin_sqrt(estimate);
#endif
    // Guessing a little low means that the nearest root is `guess` or the next integer.
    const auto guess = static_cast<std::uint64_t>(static_cast<std::int64_t>(root * (1 - 0x1p-51)));
    const Square rest = square - Square{guess} * guess;
    if (rest <= guess * 2 + guess / 2) [[likely]] {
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
  return square_root(square,
                     static_cast<double>(static_cast<std::int64_t>(low(square >> 63))) * 0x1p63 +
                         static_cast<double>(static_cast<std::int64_t>(low(square) << 1 >> 1)));
}

}  // namespace backstep::wide
