#pragma once

#include <backstep/geometry/entry.hpp>
#include <backstep/geometry/shapes.hpp>

namespace backstep {

/// Whether two shapes share a point; touching counts. Spheres and boxes are decided exactly, and
/// capsules to within rounding. Swapping the arguments never changes the answer.
template <class Vector>
constexpr bool overlap(const Sphere<Vector>& a, const Sphere<Vector>& b) {
  return within(a.center, b.center, a.radius + b.radius);
}

template <class Vector>
constexpr bool overlap(const Box<Vector>& a, const Box<Vector>& b) {
  // Counting has no branches, which on each axis would be unpredictable.
  return detail::sum<Vector>([&](int i) {
           return int{a.low[i].raw() > b.high[i].raw()} + int{b.low[i].raw() > a.high[i].raw()};
         }) == 0;
}

template <class Vector>
constexpr bool overlap(const Sphere<Vector>& sphere, const Box<Vector>& box) {
  return within(sphere.center, closest_point(box, sphere.center), sphere.radius);
}

template <class Vector>
constexpr bool overlap(const Sphere<Vector>& sphere, const Capsule<Vector>& capsule) {
  return within(sphere.center, detail::nearest_on_axis(capsule, sphere.center),
                sphere.radius + capsule.radius);
}

// A capsule is all the places of a sphere that moves along its segment.
template <class Vector>
constexpr bool overlap(const Capsule<Vector>& capsule, const Box<Vector>& box) {
  const Ray<Vector> axis{capsule.start, capsule.end - capsule.start};
  return detail::enter_rounded_box(axis, box, capsule.radius).has_value();
}

template <class Vector>
constexpr bool overlap(const Capsule<Vector>& a, const Capsule<Vector>& b) {
  if (!overlap(bounds(a), bounds(b))) return false;
  // Rounding depends on which of the two moves, so their values choose that, and not their order.
  for (int i = 0; i < 2 * Vector::size; ++i) {
    const auto key = [i](const Capsule<Vector>& capsule) {
      return i < Vector::size ? capsule.start[i] : capsule.end[i - Vector::size];
    };
    if (key(a) < key(b)) break;
    if (key(a) > key(b)) return overlap(b, a);
  }
  return detail::enter_capsule<Vector>({a.start, a.end - a.start},
                                       {b.start, b.end, a.radius + b.radius})
      .has_value();
}

template <class Vector>
constexpr bool overlap(const Box<Vector>& box, const Sphere<Vector>& sphere) {
  return overlap(sphere, box);
}

template <class Vector>
constexpr bool overlap(const Capsule<Vector>& capsule, const Sphere<Vector>& sphere) {
  return overlap(sphere, capsule);
}

template <class Vector>
constexpr bool overlap(const Box<Vector>& box, const Capsule<Vector>& capsule) {
  return overlap(capsule, box);
}

/// Whether a sphere, box or capsule holds a point.
template <class Vector, template <class> class Shape>
constexpr bool contains(const Shape<Vector>& shape, Like<Vector> point) {
  return overlap(Sphere<Vector>{point, 0}, shape);
}

}  // namespace backstep
