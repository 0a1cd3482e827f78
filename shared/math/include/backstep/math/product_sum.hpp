#pragma once

#include <compare>
#include <cstdint>

#include <backstep/math/fixed.hpp>
#include <backstep/math/wide.hpp>

namespace backstep {

/// An exact sum of products, such as a dot product or a squared distance. It can be compared
/// without any error, and is rounded once at the end. It holds up to 2^30 terms of any size.
///
///     (product(a, d) - product(b, c)).rounded()
template <FixedPoint Number>
class ProductSum {
  using Raw = typename Number::RawType;
  using Unsigned = std::make_unsigned_t<Raw>;
  using Double = wide::Double<Raw>;
  static constexpr int double_bits = 4 * Number::fraction_bits;

 public:
  /// Zero.
  constexpr ProductSum() = default;

  /// The single term `a * b`.
  constexpr ProductSum(Number a, Number b) : low_(wide::multiply(a.raw(), b.raw())) {
    high_ = low_ >> (double_bits - 1) != 0 ? -1 : 0;
  }

  /// The single term `(a - b)^2`, even if the difference does not fit a `Number`.
  static constexpr ProductSum squared_difference(Number a, Number b) {
    const Unsigned gap =
        wide::negate_if(a < b, static_cast<Unsigned>(a.raw()) - static_cast<Unsigned>(b.raw()));
    return join(0, wide::multiply(gap, gap));
  }

  constexpr auto operator<=>(const ProductSum&) const = default;

  friend constexpr ProductSum operator+(ProductSum a, ProductSum b) {
    const Double sum = a.low_ + b.low_;
    return join(a.high_ + b.high_ + (sum < a.low_ ? 1 : 0), sum);
  }
  friend constexpr ProductSum operator-(ProductSum a, ProductSum b) {
    return join(a.high_ - b.high_ - (a.low_ < b.low_ ? 1 : 0), a.low_ - b.low_);
  }
  constexpr ProductSum operator-() const { return ProductSum{} - *this; }

  [[nodiscard]] constexpr bool negative() const { return high_ < 0; }

  /// The absolute value in squared lsb, or the highest `Double` if it is larger still.
  [[nodiscard]] constexpr Double magnitude() const {
    const ProductSum positive = negative() ? -*this : *this;
    return positive.high_ == 0 ? positive.low_ : Double{0} - 1;
  }

  /// The nearest `Number` to the sum.
  [[nodiscard]] constexpr Number rounded(CallSite site = {}) const {
    const std::uint64_t half = std::uint64_t{1} << (Number::fraction_bits - 1);
    const ProductSum biased = *this + join(0, half - (negative() ? 1U : 0U));
    const auto raw =
        static_cast<Raw>(static_cast<std::uint64_t>(biased.low_ >> Number::fraction_bits));
    // The sum fits if moving the format's range up to start at zero leaves no higher bit set.
    const ProductSum moved = biased + join(0, Double{1} << (3 * Number::fraction_bits - 1));
    if (moved.high_ != 0 || moved.low_ >> 3 * Number::fraction_bits != 0) [[unlikely]] {
      return Number::saturated(negative(), site);
    }
    return Number::from_raw(raw);
  }

  /// The nearest `Number` to the square root; zero if the sum is negative.
  [[nodiscard]] constexpr Number root(CallSite site = {}) const {
    if (negative()) return {};
    if (high_ != 0 || low_ >> (double_bits - 2) != 0) return Number::saturated(false, site);
    return Number::from_magnitude(false, wide::square_root(low_), site);
  }

 private:
  static constexpr ProductSum join(std::int32_t high, Double low) {
    ProductSum sum;
    sum.high_ = high;
    sum.low_ = low;
    return sum;
  }

  // The value is high_ * 2^double_bits + low_. This order makes the default comparison right.
  std::int32_t high_ = 0;
  Double low_ = 0;
};

/// `a * b`, not yet rounded.
template <FixedPoint Number>
constexpr ProductSum<Number> product(Number a, Like<Number> b) {
  return {a, b};
}

}  // namespace backstep
