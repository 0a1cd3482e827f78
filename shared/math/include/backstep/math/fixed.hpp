#pragma once

#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include <backstep/math/saturation.hpp>
#include <backstep/math/wide.hpp>

namespace backstep {
namespace detail {

/// Plain `char` is left out because platforms disagree on its sign.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && !std::same_as<T, char>;

/// Any integer, as a sign and a magnitude.
struct SignedMagnitude {
  bool negative;
  std::uint64_t magnitude;

  template <Integer T>
  constexpr SignedMagnitude(T value)
      : negative(std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0),
        magnitude(wide::negate_if(negative, static_cast<std::uint64_t>(value))) {}
};

}  // namespace detail

/// A signed number with half of its bits after the binary point. One step of it is called an lsb.
///
/// Every operation rounds to nearest, with ties away from zero, so a mirrored game stays mirrored.
/// A result that does not fit saturates to `lowest()` or `highest()`. No argument is undefined
/// behaviour. Integers convert implicitly; floating point never does.
template <class Raw>
class BasicFixed {
  static_assert(std::same_as<Raw, std::int32_t> || std::same_as<Raw, std::int64_t>);
  using Unsigned = std::make_unsigned_t<Raw>;
  using Operand = detail::Operand<BasicFixed>;
  using Target = detail::Operand<BasicFixed&>;

 public:
  using RawType = Raw;
  static constexpr int fraction_bits = sizeof(Raw) * 4;

  /// Zero.
  constexpr BasicFixed() = default;

  template <detail::Integer T>
  constexpr BasicFixed(T integer, CallSite site = {}) {
    const detail::SignedMagnitude value{integer};
    *this = value.magnitude >> fraction_bits != 0
                ? saturated(value.negative, site)
                : from_magnitude(value.negative, value.magnitude << fraction_bits, site);
  }

  /// From the other format.
  template <class Other>
  explicit constexpr BasicFixed(BasicFixed<Other> other, CallSite site = {}) {
    *this = from_scaled(other.raw() < 0, wide::magnitude(other.raw()),
                        BasicFixed<Other>::fraction_bits, site);
  }

  /// From floating point, for tools and loading. NaN becomes zero. Only the argument's bits are
  /// read, but platforms may disagree on how a float was computed: keep this out of a simulation.
  template <std::floating_point T>
  explicit constexpr BasicFixed(T real, CallSite site = {}) {
    constexpr std::uint64_t implied_one = std::uint64_t{1} << 52;
    const auto bits = std::bit_cast<std::uint64_t>(static_cast<double>(real));
    const auto exponent = static_cast<int>(bits >> 52 & 0x7ff);
    const std::uint64_t mantissa = bits % implied_one;
    if (exponent == 0x7ff && mantissa != 0) return;
    *this = from_scaled(bits >> 63 != 0, implied_one + mantissa, 1075 - exponent, site);
  }

  /// The number `raw` / 2^fraction_bits.
  static constexpr BasicFixed from_raw(Raw raw) {
    BasicFixed result;
    result.raw_ = raw;
    return result;
  }

  /// `numerator / denominator`. Neither has to fit the format.
  static constexpr BasicFixed from_fraction(detail::SignedMagnitude numerator,
                                            detail::SignedMagnitude denominator,
                                            CallSite site = {}) {
    return quotient(numerator.negative != denominator.negative,
                    wide::UInt128{numerator.magnitude} << fraction_bits, denominator.magnitude,
                    site);
  }

  /// The number ±`magnitude` / 2^`point`, for a binary point anywhere.
  static constexpr BasicFixed from_scaled(bool negative, std::uint64_t magnitude, int point,
                                          CallSite site = {}) {
    if (magnitude == 0 || point > fraction_bits + 64) return {};
    if (point > fraction_bits) {
      const std::uint64_t halves = magnitude >> (point - fraction_bits - 1);
      return from_magnitude(negative, halves / 2 + halves % 2, site);
    }
    if (point < fraction_bits - std::countl_zero(magnitude)) return saturated(negative, site);
    return from_magnitude(negative, magnitude << (fraction_bits - point), site);
  }

  /// The number that is `magnitude` lsb from zero. `Magnitude` is unsigned, of 64 or 128 bits.
  template <class Magnitude>
  static constexpr BasicFixed from_magnitude(bool negative, Magnitude magnitude,
                                             CallSite site = {}) {
    const std::uint64_t limit = static_cast<std::uint64_t>(highest().raw_) + (negative ? 1U : 0U);
    if (magnitude > limit) [[unlikely]]
      return saturated(negative, site);
    return from_raw(
        static_cast<Raw>(wide::negate_if(negative, static_cast<std::uint64_t>(magnitude))));
  }

  /// What stands for a result that does not fit. A checked build reports the call.
  static constexpr BasicFixed saturated(bool negative, CallSite site = {}) {
    detail::note_saturation(site);
    return negative ? lowest() : highest();
  }

  static constexpr BasicFixed highest() { return from_raw(static_cast<Raw>(~Unsigned{0} >> 1)); }
  static constexpr BasicFixed lowest() { return from_raw(~highest().raw_); }
  /// One lsb.
  static constexpr BasicFixed epsilon() { return from_raw(1); }

  static constexpr BasicFixed two_pi() { return from_scaled(false, pi_bits, 61); }
  static constexpr BasicFixed pi() { return from_scaled(false, pi_bits, 62); }
  static constexpr BasicFixed half_pi() { return from_scaled(false, pi_bits, 63); }

  /// The number times 2^fraction_bits.
  [[nodiscard]] constexpr Raw raw() const { return raw_; }

  /// The whole part, toward zero. Apply `floor`, `ceil` or `round` first for another direction.
  [[nodiscard]] constexpr std::int32_t to_int() const {
    return static_cast<std::int32_t>(raw_ / (Raw{1} << fraction_bits));
  }

  /// To floating point, for drawing.
  template <std::floating_point T>
  explicit constexpr operator T() const {
    return static_cast<T>(raw_) / static_cast<T>(Raw{1} << fraction_bits);
  }
  [[nodiscard]] constexpr float to_float() const { return static_cast<float>(*this); }
  [[nodiscard]] constexpr double to_double() const { return static_cast<double>(*this); }

  friend constexpr bool operator==(BasicFixed, BasicFixed) = default;
  friend constexpr auto operator<=>(BasicFixed, BasicFixed) = default;

  friend constexpr BasicFixed operator+(BasicFixed a) { return a; }
  friend constexpr BasicFixed operator-(Operand a) { return BasicFixed{} - a; }

  friend constexpr BasicFixed operator+(Operand a, Operand b) {
    const Raw x = a.value.raw_;
    const Raw y = b.value.raw_;
    const auto sum = static_cast<Raw>(static_cast<Unsigned>(x) + static_cast<Unsigned>(y));
    if (((x ^ sum) & (y ^ sum)) < 0) [[unlikely]]
      return saturated(x < 0, b.site);
    return from_raw(sum);
  }

  friend constexpr BasicFixed operator-(Operand a, Operand b) {
    const Raw x = a.value.raw_;
    const Raw y = b.value.raw_;
    const auto difference = static_cast<Raw>(static_cast<Unsigned>(x) - static_cast<Unsigned>(y));
    if (((x ^ y) & (x ^ difference)) < 0) [[unlikely]]
      return saturated(x < 0, b.site);
    return from_raw(difference);
  }

  friend constexpr BasicFixed operator*(Operand a, Operand b) {
    const auto product = rounded_product(a.value, b.value);
    const auto upper = static_cast<Raw>(static_cast<std::uint64_t>(product >> 2 * fraction_bits));
    const Raw excess = upper >> (fraction_bits - 1);
    if (excess != upper >> (2 * fraction_bits - 1)) [[unlikely]]
      return saturated(upper < 0, b.site);
    return from_raw(static_cast<Raw>(static_cast<std::uint64_t>(product >> fraction_bits)));
  }

  /// Division by zero saturates by the dividend's sign, and 0 / 0 is 0.
  friend constexpr BasicFixed operator/(Operand a, Operand b) {
    return quotient((a.value.raw_ ^ b.value.raw_) < 0,
                    wide::Double<Raw>{wide::magnitude(a.value.raw_)} << fraction_bits,
                    wide::magnitude(b.value.raw_), b.site);
  }

  /// The exact remainder, with the dividend's sign as for integers; see also `mod`. x % 0 is 0.
  friend constexpr BasicFixed operator%(BasicFixed a, BasicFixed b) {
    return b.raw_ == 0 || b.raw_ == -1 ? BasicFixed{} : from_raw(a.raw_ % b.raw_);
  }

  /// An integer factor or divisor does not have to fit the format.
  friend constexpr BasicFixed operator*(Operand a, detail::Integer auto factor) {
    const detail::SignedMagnitude b{factor};
    return from_magnitude((a.value.raw_ < 0) != b.negative,
                          wide::UInt128{wide::magnitude(a.value.raw_)} * b.magnitude, a.site);
  }
  friend constexpr BasicFixed operator*(detail::Integer auto factor, Operand a) {
    return a * factor;
  }
  friend constexpr BasicFixed operator/(Operand a, detail::Integer auto divisor) {
    const detail::SignedMagnitude b{divisor};
    return quotient((a.value.raw_ < 0) != b.negative, wide::UInt128{wide::magnitude(a.value.raw_)},
                    b.magnitude, a.site);
  }

  friend constexpr BasicFixed& operator+=(Target a, Operand b) { return a.value = a.value + b; }
  friend constexpr BasicFixed& operator-=(Target a, Operand b) { return a.value = a.value - b; }
  friend constexpr BasicFixed& operator*=(Target a, Operand b) { return a.value = a.value * b; }
  friend constexpr BasicFixed& operator/=(Target a, Operand b) { return a.value = a.value / b; }
  constexpr BasicFixed& operator%=(BasicFixed b) { return *this = *this % b; }
  friend constexpr BasicFixed& operator*=(Target a, detail::Integer auto b) {
    return a.value = Operand{a.value, a.site} * b;
  }
  friend constexpr BasicFixed& operator/=(Target a, detail::Integer auto b) {
    return a.value = Operand{a.value, a.site} / b;
  }

  /// The whole product, biased so that dropping `fraction_bits` rounds it.
  static constexpr wide::Double<Raw> rounded_product(BasicFixed a, BasicFixed b) {
    const std::uint64_t half = std::uint64_t{1} << (fraction_bits - 1);
    return wide::multiply(a.raw_, b.raw_) + (half - ((a.raw_ ^ b.raw_) < 0 ? 1U : 0U));
  }

 private:
  static constexpr std::uint64_t pi_bits = 0xc90f'daa2'2168'c235;  // π * 2^62

  template <class Divisor>
  static constexpr BasicFixed quotient(bool negative, wide::Double<Divisor> dividend,
                                       Divisor divisor, CallSite site) {
    dividend = dividend + divisor / 2;
    if (dividend >> int{sizeof(Divisor) * 8} >= divisor) [[unlikely]] {
      return dividend == 0 ? BasicFixed{} : saturated(negative, site);
    }
    return from_magnitude(negative, std::uint64_t{wide::divide(dividend, divisor)}, site);
  }

  Raw raw_ = 0;
};

/// Q32.32: about ±2.1 billion, in steps of 2.3e-10. The default.
using Fixed = BasicFixed<std::int64_t>;

/// Q16.16: ±32,768 in steps of 0.000015, in half the bytes.
using Fixed32 = BasicFixed<std::int32_t>;

/// `Fixed` or `Fixed32`.
template <class T>
concept FixedPoint = std::same_as<T, Fixed> || std::same_as<T, Fixed32>;

/// A parameter whose type the other parameters decide, so that an integer may be passed for it.
template <class T>
using Like = std::type_identity_t<T>;

}  // namespace backstep
