#pragma once

#include <optional>

#include <backstep/geometry/entry.hpp>
#include <backstep/geometry/shapes.hpp>

namespace backstep {

/// The first touch of a ray or a moving sphere on a target. What starts out touching or inside the
/// target hits at fraction 0, whichever way it moves, with the nearest way out as its normal.
template <Components Vector>
struct Hit {
  NumberOf<Vector> fraction;  ///< How much of the translation comes before the touch: 0 to 1.
  Vector point;               ///< On the target's surface.
  Vector normal;              ///< Out of the target, of length 1.

  constexpr bool operator==(const Hit&) const = default;
};

namespace detail {

template <class Vector>
constexpr Vector unit_along(int axis, bool negative) {
  Vector unit{};
  unit[axis] = negative ? -1 : 1;
  return unit;
}

/// The hit of something centered at `center` on the sphere `target`. From the very middle every way
/// out is as good, and `fallback` is taken.
template <class Vector>
constexpr Hit<Vector> hit_on(const Sphere<Vector>& target, Vector center, NumberOf<Vector> fraction,
                             Vector fallback = unit_along<Vector>(0, false)) {
  const Vector normal = center == target.center ? fallback : normalize(center - target.center);
  return {fraction, target.center + normal * target.radius, normal};
}

/// The hit of a point inside a box on the nearest face.
template <class Vector>
constexpr Hit<Vector> hit_from_inside(const Box<Vector>& box, Vector point,
                                      NumberOf<Vector> fraction) {
  Hit<Vector> hit{fraction};
  NumberOf<Vector> least_depth;
  for (int i = 0; i < Vector::size; ++i) {
    const bool low = point[i] - box.low[i] < box.high[i] - point[i];
    const NumberOf<Vector> face = low ? box.low[i] : box.high[i];
    if (i > 0 && abs(face - point[i]) >= least_depth) continue;
    least_depth = abs(face - point[i]);
    hit.normal = unit_along<Vector>(i, low);
    hit.point = point;
    hit.point[i] = face;
  }
  return hit;
}

/// A direction of length 1 at right angles to `axis`; any direction if `axis` is zero.
template <class Vector>
constexpr Vector sideways_from(Vector axis) {
  if (axis.x == 0 && axis.y == 0) return unit_along<Vector>(0, false);
  Vector sideways{};
  sideways.x = -axis.y;
  sideways.y = axis.x;
  return normalize(sideways);
}

}  // namespace detail

/// Moves `sphere` by `translation`, and finds its first touch on `target`, however fast it goes.
template <class Vector>
constexpr std::optional<Hit<Vector>> sweep(const Sphere<Vector>& sphere, Like<Vector> translation,
                                           const Sphere<Vector>& target) {
  const auto fraction = detail::enter_sphere<Vector>({sphere.center - target.center, translation},
                                                     sphere.radius + target.radius);
  if (!fraction) return std::nullopt;
  return detail::hit_on(target, sphere.center + translation * *fraction, *fraction);
}

template <class Vector>
constexpr std::optional<Hit<Vector>> sweep(const Sphere<Vector>& sphere, Like<Vector> translation,
                                           const Capsule<Vector>& target) {
  const Ray<Vector> ray{sphere.center, translation};
  const auto fraction =
      detail::enter_capsule<Vector>(ray, {target.start, target.end, target.radius + sphere.radius});
  if (!fraction) return std::nullopt;
  const Vector center = ray.at(*fraction);
  const Sphere<Vector> nearest{detail::nearest_on_axis(target, center), target.radius};
  Vector sideways = detail::sideways_from(target.end - target.start);
  if (Vector::size == 2 && nearest.center != target.start && nearest.center != target.end) {
    // A flat side's normal is known outright, which keeps it true for a wall of no thickness.
    if (exact_dot(ray.origin - target.start, sideways).negative()) sideways = -sideways;
    return detail::hit_on(nearest, nearest.center, *fraction, sideways);
  }
  return detail::hit_on(nearest, center, *fraction, sideways);
}

/// Finds the first point of `ray` that is in `target`.
template <class Vector>
constexpr std::optional<Hit<Vector>> raycast(const Ray<Vector>& ray, const Sphere<Vector>& target) {
  return sweep<Vector>({ray.origin, 0}, ray.translation, target);
}

template <class Vector>
constexpr std::optional<Hit<Vector>> raycast(const Ray<Vector>& ray,
                                             const Capsule<Vector>& target) {
  return sweep<Vector>({ray.origin, 0}, ray.translation, target);
}

template <class Vector>
constexpr std::optional<Hit<Vector>> raycast(const Ray<Vector>& ray, const Box<Vector>& target) {
  const auto entry = detail::enter_box(ray, target);
  if (!entry) return std::nullopt;
  const auto [fraction, axis] = *entry;
  if (axis < 0) return detail::hit_from_inside(target, ray.origin, fraction);
  const bool low = ray.translation[axis] > 0;
  Vector point = closest_point(target, ray.at(fraction));
  point[axis] = low ? target.low[axis] : target.high[axis];
  return Hit<Vector>{fraction, point, detail::unit_along<Vector>(axis, low)};
}

/// The sweep against a box, whose edges and corners the sphere passes round.
template <class Vector>
constexpr std::optional<Hit<Vector>> sweep(const Sphere<Vector>& sphere, Like<Vector> translation,
                                           const Box<Vector>& target) {
  const Ray<Vector> ray{sphere.center, translation};
  if (sphere.radius == 0) return raycast(ray, target);
  const auto fraction = detail::enter_rounded_box(ray, target, sphere.radius);
  if (!fraction) return std::nullopt;
  const Vector center = ray.at(*fraction);
  const Vector nearest = closest_point(target, center);
  if (nearest == center) return detail::hit_from_inside(target, center, *fraction);
  return detail::hit_on<Vector>({nearest, 0}, center, *fraction);
}

}  // namespace backstep
