#pragma once

// Vectors. Sums of products are accumulated exactly and rounded once, so a result is right whenever
// it fits, even if its terms do not.

#include <bit>
#include <concepts>
#include <cstdint>

#include <backstep/math/arithmetic.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/product_sum.hpp>

namespace backstep {

/// A vector or a quaternion: `size` numbers, reached by index.
template <class T>
concept Components = FixedPoint<typename T::Number> && requires(const T vector) {
  { vector[T::size - 1] } -> std::same_as<const typename T::Number&>;
};

namespace detail {

/// The vector whose component `i` is `component(i)`.
template <class Vector, class Function>
constexpr Vector generate(Function component) {
  if constexpr (Vector::size == 2) {
    return {component(0), component(1)};
  } else if constexpr (Vector::size == 3) {
    return {component(0), component(1), component(2)};
  } else {
    return {component(0), component(1), component(2), component(3)};
  }
}

/// The sum of `term(i)` over the components.
template <class Vector, class Function>
constexpr auto sum(Function term) {
  auto total = term(0) + term(1);
  if constexpr (Vector::size > 2) total = total + term(2);
  if constexpr (Vector::size > 3) total = total + term(3);
  return total;
}

}  // namespace detail

/// A point or direction in the plane. Angles turn from `x` toward `y`.
template <FixedPoint T>
struct BasicVec2 {
  using Number = T;
  static constexpr int size = 2;

  Number x;
  Number y;

  constexpr bool operator==(const BasicVec2&) const = default;
  constexpr Number& operator[](int index) { return index == 0 ? x : y; }
  constexpr const Number& operator[](int index) const { return index == 0 ? x : y; }
};

/// A point or direction in space.
template <FixedPoint T>
struct BasicVec3 {
  using Number = T;
  static constexpr int size = 3;

  Number x;
  Number y;
  Number z;

  constexpr bool operator==(const BasicVec3&) const = default;
  constexpr Number& operator[](int index) { return index == 0 ? x : index == 1 ? y : z; }
  constexpr const Number& operator[](int index) const {
    return index == 0 ? x : index == 1 ? y : z;
  }
};

using Vec2 = BasicVec2<Fixed>;
using Vec3 = BasicVec3<Fixed>;

/// The same in Q16.16.
using Vec2x32 = BasicVec2<Fixed32>;
using Vec3x32 = BasicVec3<Fixed32>;

/// The number type of a vector.
template <Components Vector>
using NumberOf = typename Vector::Number;

namespace detail {

template <class Vector>
using VectorOperand = Like<Operand<Vector>>;

template <class Vector>
using Factor = Operand<NumberOf<Vector>>;

}  // namespace detail

/// Arithmetic on each component.
template <Components Vector>
constexpr Vector operator+(Vector a, detail::VectorOperand<Vector> b) {
  return detail::generate<Vector>(
      [&](int i) { return a[i] + detail::Factor<Vector>{b.value[i], b.site}; });
}
template <Components Vector>
constexpr Vector operator-(Vector a, detail::VectorOperand<Vector> b) {
  return detail::generate<Vector>(
      [&](int i) { return a[i] - detail::Factor<Vector>{b.value[i], b.site}; });
}
template <Components Vector>
constexpr Vector operator-(Vector a) {
  return detail::generate<Vector>([&](int i) { return -a[i]; });
}
template <Components Vector>
constexpr Vector operator*(Vector a, detail::Factor<Vector> factor) {
  return detail::generate<Vector>([&](int i) { return a[i] * factor; });
}
template <Components Vector>
constexpr Vector operator*(detail::Factor<Vector> factor, Vector a) {
  return a * factor;
}
template <Components Vector>
constexpr Vector operator/(Vector a, detail::Factor<Vector> divisor) {
  return detail::generate<Vector>([&](int i) { return a[i] / divisor; });
}
template <Components Vector>
constexpr Vector& operator+=(Vector& a, detail::VectorOperand<Vector> b) {
  return a = a + b;
}
template <Components Vector>
constexpr Vector& operator-=(Vector& a, detail::VectorOperand<Vector> b) {
  return a = a - b;
}
template <Components Vector>
constexpr Vector& operator*=(Vector& a, detail::Factor<Vector> factor) {
  return a = a * factor;
}
template <Components Vector>
constexpr Vector& operator/=(Vector& a, detail::Factor<Vector> divisor) {
  return a = a / divisor;
}

/// The dot product, not yet rounded: for exact comparisons.
template <Components Vector>
constexpr ProductSum<NumberOf<Vector>> exact_dot(Vector a, Like<Vector> b) {
  return detail::sum<Vector>([&](int i) { return product(a[i], b[i]); });
}

/// The squared distance, not yet rounded: for exact comparisons, such as finding the nearest.
template <Components Vector>
constexpr ProductSum<NumberOf<Vector>> exact_distance_squared(Vector a, Like<Vector> b) {
  return detail::sum<Vector>(
      [&](int i) { return ProductSum<NumberOf<Vector>>::squared_difference(a[i], b[i]); });
}

/// The dot product, the length and its square, and the distance and its square.
template <Components Vector>
constexpr NumberOf<Vector> dot(Vector a, Like<Vector> b, CallSite site = {}) {
  return exact_dot(a, b).rounded(site);
}
template <Components Vector>
constexpr NumberOf<Vector> length(Vector a, CallSite site = {}) {
  return exact_dot(a, a).root(site);
}
template <Components Vector>
constexpr NumberOf<Vector> length_squared(Vector a, CallSite site = {}) {
  return dot(a, a, site);
}
template <Components Vector>
constexpr NumberOf<Vector> distance(Vector a, Like<Vector> b, CallSite site = {}) {
  return exact_distance_squared(a, b).root(site);
}
template <Components Vector>
constexpr NumberOf<Vector> distance_squared(Vector a, Like<Vector> b, CallSite site = {}) {
  return exact_distance_squared(a, b).rounded(site);
}

/// Whether `a` is at most `radius` from `b`. Exact at any distance.
template <Components Vector>
constexpr bool within(Vector a, Like<Vector> b, NumberOf<Vector> radius) {
  return radius >= 0 && exact_distance_squared(a, b) <= product(radius, radius);
}

/// The signed area of the parallelogram: positive if `b` lies counterclockwise of `a`.
template <FixedPoint Number>
constexpr Number cross(BasicVec2<Number> a, BasicVec2<Number> b, CallSite site = {}) {
  return (product(a.x, b.y) - product(a.y, b.x)).rounded(site);
}

/// The right-handed cross product.
template <FixedPoint Number>
constexpr BasicVec3<Number> cross(BasicVec3<Number> a, BasicVec3<Number> b, CallSite site = {}) {
  return {cross<Number>(BasicVec2<Number>{a.y, a.z}, {b.y, b.z}, site),
          cross<Number>(BasicVec2<Number>{a.z, a.x}, {b.z, b.x}, site),
          cross<Number>(BasicVec2<Number>{a.x, a.y}, {b.x, b.y}, site)};
}

/// `a` turned a quarter counterclockwise.
template <FixedPoint Number>
constexpr BasicVec2<Number> perpendicular(BasicVec2<Number> a) {
  return {-a.y, a.x};
}

/// The vector of length 1 along `a`, however short or long `a` is. Zero stays zero.
template <Components Vector>
constexpr Vector normalize(Vector a) {
  using Number = NumberOf<Vector>;
  std::uint64_t bits = 0;
  for (int i = 0; i < Vector::size; ++i) bits |= wide::magnitude(a[i].raw());
  // Scaling the largest component to about 2^12 makes the length's rounding negligible.
  const int point = 64 - std::countl_zero(bits) - 13;
  const auto scaled = detail::generate<Vector>(
      [&](int i) { return Number::from_scaled(a[i] < 0, wide::magnitude(a[i].raw()), point); });
  return scaled / length(scaled);
}

/// `from + (to - from) * t`, rounded once. `t` is not clamped.
template <Components Vector>
constexpr Vector lerp(Vector from, Like<Vector> to, NumberOf<Vector> t, CallSite site = {}) {
  return detail::generate<Vector>([&](int i) { return lerp(from[i], to[i], t, site); });
}

/// Converts each of `x`, `y` and, if the source has them, `z` and `w`. Either side may be the other
/// format, or an engine's vector of floats: `vector_cast<glm::vec2>(position)`. Components are
/// matched by name, whatever their order.
template <class To, class From>
constexpr To vector_cast(const From& from) {
  To to{};
  to.x = static_cast<decltype(to.x)>(from.x);
  to.y = static_cast<decltype(to.y)>(from.y);
  if constexpr (requires { from.z; }) to.z = static_cast<decltype(to.z)>(from.z);
  if constexpr (requires { from.w; }) to.w = static_cast<decltype(to.w)>(from.w);
  return to;
}

}  // namespace backstep
