#pragma once

// Fixed-point numbers as decimal text: literals, parsing and printing. No float or locale is
// involved, so every platform reads the same bits and writes the same text.

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include <backstep/math/fixed.hpp>
#include <backstep/math/quaternion.hpp>
#include <backstep/math/vector.hpp>

namespace backstep {
namespace detail {

constexpr bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

/// Takes an optional sign, and tells whether it was a minus.
constexpr bool take_sign(std::string_view& text) { return !take(text, '+') && take(text, '-'); }

constexpr std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

/// A decimal number without its sign: the digits before and after the point, and a power of ten.
struct Decimal {
  std::string_view whole;
  std::string_view fraction;
  std::int64_t exponent = 0;

  static constexpr std::optional<Decimal> parse(std::string_view text) {
    Decimal decimal;
    decimal.whole = take_digits(text);
    if (take(text, '.')) decimal.fraction = take_digits(text);
    if (decimal.size() == 0) return std::nullopt;
    if (take(text, 'e') || take(text, 'E')) {
      const bool negative = take_sign(text);
      const std::string_view digits = take_digits(text);
      if (digits.empty()) return std::nullopt;
      // Past this, any number has overflowed or vanished already.
      const std::int64_t limit = decimal.size() + 20;
      for (const char digit : digits) {
        decimal.exponent = decimal.exponent * 10 + (digit - '0');
        if (decimal.exponent > limit) decimal.exponent = limit;
      }
      if (negative) decimal.exponent = -decimal.exponent;
    }
    if (!text.empty()) return std::nullopt;
    return decimal;
  }

  [[nodiscard]] constexpr std::int64_t size() const {
    return static_cast<std::int64_t>(whole.size() + fraction.size());
  }

  /// Counts from the first written digit, with zeros on both sides.
  [[nodiscard]] constexpr std::uint64_t digit(std::int64_t position) const {
    if (position < 0 || position >= size()) return 0;
    const auto index = static_cast<std::size_t>(position);
    return static_cast<std::uint64_t>(
        (index < whole.size() ? whole[index] : fraction[index - whole.size()]) - '0');
  }

  /// The number times 2^bits, correctly rounded; nothing if its whole part is above 2^(bits - 1).
  [[nodiscard]] constexpr std::optional<std::uint64_t> scaled(int bits) const {
    const std::int64_t point = static_cast<std::int64_t>(whole.size()) + exponent;
    std::uint64_t units = 0;
    for (std::int64_t position = 0; position < point; ++position) {
      units = units * 10 + digit(position);
      if (units > std::uint64_t{1} << (bits - 1)) return std::nullopt;
    }
    // Nested divisions that round down equal a single one, so any number of digits is exact.
    std::uint64_t halves = 0;
    for (std::int64_t position = size() - 1; position >= point; --position) {
      halves = (halves + (digit(position) << (bits + 1))) / 10;
    }
    return (units << bits) + (halves + 1) / 2;
  }
};

}  // namespace detail

/// Reads a decimal such as `-12.5` or `3e-4` to the nearest number. Returns nothing if the text is
/// anything else, spaces included, or if the number does not fit.
template <FixedPoint Number = Fixed>
constexpr std::optional<Number> parse(std::string_view text) {
  const bool negative = detail::take_sign(text);
  const auto decimal = detail::Decimal::parse(text);
  const auto magnitude = decimal ? decimal->scaled(Number::fraction_bits) : std::nullopt;
  const Number limit = negative ? Number::lowest() : Number::highest();
  if (!magnitude || *magnitude > wide::magnitude(limit.raw())) return std::nullopt;
  return Number::from_magnitude(negative, *magnitude);
}

/// The shortest decimal that `parse` reads back to the same number.
template <FixedPoint Number>
std::string to_string(Number x) {
  constexpr std::uint64_t one = std::uint64_t{1} << Number::fraction_bits;
  const std::uint64_t magnitude = wide::magnitude(x.raw());
  const std::uint64_t fraction = magnitude % one;
  std::string text = x < 0 ? "-" : "";
  text += std::to_string(magnitude / one);
  if (fraction == 0) return text;
  for (std::uint64_t scale = 10;; scale *= 10) {
    const std::uint64_t digits =
        wide::low((wide::multiply(fraction, scale) + one / 2) >> Number::fraction_bits);
    if (static_cast<std::uint64_t>(Number::from_fraction(digits, scale).raw()) == fraction) {
      // Adding the scale keeps the leading zeros, behind a 1 that becomes the point.
      std::string decimals = std::to_string(scale + digits);
      decimals.front() = '.';
      return text + decimals;
    }
  }
}

/// The components in order, as in `(1.5, -2)`. A quaternion's `w` comes last.
template <Components Vector>
std::string to_string(const Vector& vector) {
  std::string text = "(";
  for (int index = 0; index < Vector::size; ++index) {
    text += to_string(vector[index]);
    text += index + 1 < Vector::size ? ", " : ")";
  }
  return text;
}

/// Prints as `to_string` does.
template <class Traits, class T>
  requires FixedPoint<T> || Components<T>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const T& value) {
  return out << to_string(value);
}

namespace detail {

/// Not constexpr, so reaching it stops the compiler, which then quotes this name.
inline void literal_must_be_a_decimal_that_fits_its_format() {}

template <FixedPoint Number, char... characters>
consteval Number literal() {
  char digits[sizeof...(characters)] = {};
  std::size_t size = 0;
  for (const char character : {characters...}) {
    if (character != '\'') digits[size++] = character;
  }
  const std::optional<Number> number = parse<Number>({digits, size});
  if (!number) literal_must_be_a_decimal_that_fits_its_format();
  return *number;
}

}  // namespace detail

inline namespace literals {

/// The nearest `Fixed` to a decimal, as in `9.81_fx`. One that does not fit does not compile.
template <char... characters>
consteval Fixed operator""_fx() {
  return detail::literal<Fixed, characters...>();
}

/// The same for `Fixed32`.
template <char... characters>
consteval Fixed32 operator""_fx32() {
  return detail::literal<Fixed32, characters...>();
}

}  // namespace literals
}  // namespace backstep
