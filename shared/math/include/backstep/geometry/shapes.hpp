#pragma once

// Shapes take their dimension and format from their vector: `Sphere<Vec2>` is a circle. They are
// solid, and include their surface. A radius must not be negative.

#include <algorithm>
#include <cstdint>

#include <backstep/math/vector.hpp>

namespace backstep {

/// The points within `radius` of `center`.
template <Components Vector>
struct Sphere {
  Vector center;
  NumberOf<Vector> radius;

  constexpr bool operator==(const Sphere&) const = default;
};

/// The points from `low` to `high` on every axis. `low` must not be above `high`.
template <Components Vector>
struct Box {
  Vector low;
  Vector high;

  constexpr bool operator==(const Box&) const = default;
};

/// The points within `radius` of the segment from `start` to `end`.
template <Components Vector>
struct Capsule {
  Vector start;
  Vector end;
  NumberOf<Vector> radius;

  constexpr bool operator==(const Capsule&) const = default;
};

/// The way from `origin` to `origin + translation`.
template <Components Vector>
struct Ray {
  Vector origin;
  Vector translation;

  /// The point that is `fraction` of the way along.
  [[nodiscard]] constexpr Vector at(NumberOf<Vector> fraction) const {
    return origin + translation * fraction;
  }
  constexpr bool operator==(const Ray&) const = default;
};

/// `box`, with every face moved out by `margin`.
template <class Vector>
constexpr Box<Vector> expand(const Box<Vector>& box, NumberOf<Vector> margin) {
  const auto corner = detail::generate<Vector>([&](int) { return margin; });
  return {box.low - corner, box.high + corner};
}

/// The smallest box around two boxes.
template <class Vector>
constexpr Box<Vector> merge(const Box<Vector>& a, const Box<Vector>& b) {
  return {detail::generate<Vector>([&](int i) { return (min)(a.low[i], b.low[i]); }),
          detail::generate<Vector>([&](int i) { return (max)(a.high[i], b.high[i]); })};
}

/// The smallest box around a shape.
template <class Vector>
constexpr Box<Vector> bounds(const Box<Vector>& box) {
  return box;
}
template <class Vector>
constexpr Box<Vector> bounds(const Sphere<Vector>& sphere) {
  return expand<Vector>({sphere.center, sphere.center}, sphere.radius);
}
template <class Vector>
constexpr Box<Vector> bounds(const Capsule<Vector>& capsule) {
  return expand(merge<Vector>({capsule.start, capsule.start}, {capsule.end, capsule.end}),
                capsule.radius);
}

namespace detail {

/// `part / whole`, clamped to the range from 0 to 1. Neither has to fit a `Number`.
template <FixedPoint Number>
constexpr Number clamped_ratio(ProductSum<Number> part, ProductSum<Number> whole) {
  if (part <= ProductSum<Number>{}) return 0;
  if (part >= whole) return 1;
  const int excess = (std::max)(wide::bit_width(whole.magnitude()) - 63, 0);
  return Number::from_fraction(static_cast<std::uint64_t>(part.magnitude() >> excess),
                               static_cast<std::uint64_t>(whole.magnitude() >> excess));
}

/// The point of a capsule's segment that is nearest to `point`.
template <class Vector>
constexpr Vector nearest_on_axis(const Capsule<Vector>& capsule, Vector point) {
  const Ray<Vector> axis{capsule.start, capsule.end - capsule.start};
  return axis.at(clamped_ratio(exact_dot(point - axis.origin, axis.translation),
                               exact_dot(axis.translation, axis.translation)));
}

}  // namespace detail

/// The point of a shape that is nearest to `point`, which is `point` itself if it is inside.
template <class Vector>
constexpr Vector closest_point(const Box<Vector>& box, Like<Vector> point) {
  return detail::generate<Vector>([&](int i) { return clamp(point[i], box.low[i], box.high[i]); });
}
template <class Vector>
constexpr Vector closest_point(const Sphere<Vector>& sphere, Like<Vector> point) {
  if (within(sphere.center, point, sphere.radius)) return point;
  return sphere.center + normalize(point - sphere.center) * sphere.radius;
}
template <class Vector>
constexpr Vector closest_point(const Capsule<Vector>& capsule, Like<Vector> point) {
  return closest_point(Sphere<Vector>{detail::nearest_on_axis(capsule, point), capsule.radius},
                       point);
}

}  // namespace backstep
