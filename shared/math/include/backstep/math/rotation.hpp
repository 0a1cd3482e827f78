#pragma once

// Angles and rotations of vectors. Angles are in radians, and counterclockwise.

#include <cstdint>

#include <backstep/math/quaternion.hpp>
#include <backstep/math/trigonometry.hpp>
#include <backstep/math/vector.hpp>

namespace backstep {
namespace detail {

// A rotation's factors are kept in Q3.61, or their rounding would grow with the vector's length.

struct Rotor {
  std::int64_t sin_q61;
  std::int64_t cos_q61;
};

/// The sine and cosine of `angle / 2^halvings`.
template <FixedPoint Number>
constexpr Rotor rotor(Number angle, int halvings = 0) {
  const std::uint64_t phase = wide::high(long_phase(angle, halvings));
  const std::int64_t sine = precise_sine(phase);
  return {angle < 0 ? -sine : sine, precise_sine(phase + quarter_turn)};
}

template <FixedPoint Number>
constexpr ProductSum<Fixed> weigh(Number x, std::int64_t weight_q61) {
  return {Fixed::from_raw(x.raw()), Fixed::from_raw(weight_q61)};
}

/// Rounds a sum of the terms that `weigh` makes.
template <FixedPoint Number>
constexpr Number weighted(ProductSum<Fixed> sum, CallSite site = {}) {
  return Number::from_magnitude(sum.negative(), ((sum.magnitude() >> 60) + 1) >> 1, site);
}

/// A sum of products as a factor, clamped to ±4.
constexpr std::int64_t to_q61(ProductSum<Fixed> sum) {
  return Fixed::from_magnitude(sum.negative(), sum.magnitude() >> 3).raw();
}

/// A vector whose products with another keep 28 more bits.
template <Components Vector>
constexpr Vector long_unit(Vector a) {
  return normalize(a) * (1 << 14);
}

}  // namespace detail

/// The unit vector at `angle` from the x axis.
template <FixedPoint Number>
constexpr BasicVec2<Number> direction(Number angle) {
  return {cos(angle), sin(angle)};
}

/// The angle of `a` from the x axis, from -π to π; 0 for the zero vector.
template <FixedPoint Number>
constexpr Number angle(BasicVec2<Number> a) {
  return atan2(a.y, a.x);
}

/// The turn from one direction to another, from -π to π; 0 if either is zero.
template <FixedPoint Number>
constexpr Number angle(BasicVec2<Number> from, BasicVec2<Number> to) {
  const Vec2 a = detail::long_unit(vector_cast<Vec2>(from));
  const Vec2 b = detail::long_unit(vector_cast<Vec2>(to));
  return Number{atan2(cross(a, b), dot(a, b))};
}

/// The angle between two directions, from 0 to π; 0 if either is zero.
template <FixedPoint Number>
constexpr Number angle(BasicVec3<Number> from, BasicVec3<Number> to) {
  const Vec3 a = detail::long_unit(vector_cast<Vec3>(from));
  const Vec3 b = detail::long_unit(vector_cast<Vec3>(to));
  return Number{atan2(length(cross(a, b)), dot(a, b))};
}

/// `a` turned by `angle`.
template <FixedPoint Number>
constexpr BasicVec2<Number> rotate(BasicVec2<Number> a, Like<Number> angle, CallSite site = {}) {
  using detail::weigh;
  const auto [sine, cosine] = detail::rotor(angle);
  return {detail::weighted<Number>(weigh(a.x, cosine) - weigh(a.y, sine), site),
          detail::weighted<Number>(weigh(a.x, sine) + weigh(a.y, cosine), site)};
}

/// `a` turned by `rotation`, which should have length 1.
template <FixedPoint Number>
constexpr BasicVec3<Number> rotate(BasicVec3<Number> a, BasicQuat<Number> rotation,
                                   CallSite site = {}) {
  const auto q = vector_cast<Quat>(rotation);
  return detail::generate<BasicVec3<Number>>([&](int i) {
    const int j = (i + 1) % 3;
    const int k = (i + 2) % 3;
    const auto along =
        product(q.w, q.w) + product(q[i], q[i]) - product(q[j], q[j]) - product(q[k], q[k]);
    const auto next = product(q[i], q[j]) - product(q.w, q[k]);
    const auto last = product(q[i], q[k]) + product(q.w, q[j]);
    return detail::weighted<Number>(detail::weigh(a[i], detail::to_q61(along)) +
                                        detail::weigh(a[j], detail::to_q61(next + next)) +
                                        detail::weigh(a[k], detail::to_q61(last + last)),
                                    site);
  });
}

/// The rotation by `angle` about `axis`, which may have any length. A zero axis turns nothing.
template <FixedPoint Number>
constexpr BasicQuat<Number> rotation_about(BasicVec3<Number> axis, Like<Number> angle) {
  if (axis == BasicVec3<Number>{}) return {};
  const Vec3 unit = normalize(vector_cast<Vec3>(axis));
  const detail::Rotor half = detail::rotor(angle, 1);
  return vector_cast<BasicQuat<Number>>(detail::generate<Quat>([&](int i) {
    return detail::weighted<Fixed>(i < 3 ? detail::weigh(unit[i], half.sin_q61)
                                         : detail::weigh(Fixed{1}, half.cos_q61));
  }));
}

/// The shortest rotation from one direction to another; none if either is zero.
template <FixedPoint Number>
constexpr BasicQuat<Number> rotation_between(BasicVec3<Number> from, BasicVec3<Number> to) {
  const Vec3 a = detail::long_unit(vector_cast<Vec3>(from));
  const Vec3 b = detail::long_unit(vector_cast<Vec3>(to));
  Vec3 axis = cross(a, b);
  const Fixed turn = atan2(length(axis), dot(a, b));
  // Between opposite directions, any perpendicular will do.
  if (axis == Vec3{}) axis = abs(a.x) > abs(a.z) ? Vec3{-a.y, a.x, 0} : Vec3{0, -a.z, a.y};
  return vector_cast<BasicQuat<Number>>(rotation_about(axis, turn));
}

/// The rotation a part `t` of the shorter way from one to another, at a steady rate.
template <FixedPoint Number>
constexpr BasicQuat<Number> slerp(BasicQuat<Number> from, BasicQuat<Number> to, Like<Number> t) {
  const Quat a = normalize(vector_cast<Quat>(from));
  Quat b = normalize(vector_cast<Quat>(to));
  if (exact_dot(a, b).negative()) b = -b;
  const Quat across = normalize(b - a * dot(a, b));
  const detail::Rotor turn = detail::rotor(2 * atan2(distance(a, b), distance(a, -b)) * Fixed{t});
  return vector_cast<BasicQuat<Number>>(detail::generate<Quat>([&](int i) {
    return detail::weighted<Fixed>(detail::weigh(a[i], turn.cos_q61) +
                                   detail::weigh(across[i], turn.sin_q61));
  }));
}

}  // namespace backstep
