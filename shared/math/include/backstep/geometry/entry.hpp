#pragma once

// The fraction of its way at which a ray first comes within a distance of a point, a segment or a
// box. Every cast and most overlaps are one of these. No squared length is ever rounded to a
// number, so none can overflow.

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>

#include <backstep/geometry/shapes.hpp>

namespace backstep::detail {

template <class Vector>
using Entry = std::optional<NumberOf<Vector>>;

/// A bound on how far rounding moves a point that is computed along some of these vectors. Nothing
/// is treated as thinner than this, so rounding cannot let a ray slip through it.
template <class Vector, class... More>
constexpr NumberOf<Vector> rounding_error(Vector span, More... more) {
  std::int64_t units = 2;
  for (const Vector& vector : {span, more...}) {
    for (int i = 0; i < Vector::size; ++i) {
      units += wide::magnitude(vector[i].raw()) >> NumberOf<Vector>::fraction_bits;
    }
  }
  return NumberOf<Vector>::epsilon() * (2 * units + 4);
}

/// Into the sphere of `radius` around zero.
template <class Vector>
constexpr Entry<Vector> enter_sphere(const Ray<Vector>& ray, NumberOf<Vector> radius) {
  using Number = NumberOf<Vector>;
  if (within(ray.origin, {}, radius)) return 0;
  if (!exact_dot(ray.origin, ray.translation).negative()) return std::nullopt;
  const Vector direction = normalize(ray.translation);
  const Number to_nearest = -dot(ray.origin, direction);
  const Vector nearest = ray.origin + direction * to_nearest;
  const ProductSum<Number> half_chord_squared =
      product(radius, radius) - exact_dot(nearest, nearest);
  if (half_chord_squared.negative()) return std::nullopt;
  const Number to_surface = (max)(to_nearest - half_chord_squared.root(), 0);
  const Number reach = length(ray.translation);
  if (to_surface > reach) return std::nullopt;
  return to_surface / reach;
}

template <class Vector>
constexpr Entry<Vector> enter_capsule(const Ray<Vector>& ray, const Capsule<Vector>& capsule) {
  using Number = NumberOf<Vector>;
  const Ray<Vector> local{ray.origin - capsule.start, ray.translation};
  const Vector span = capsule.end - capsule.start;
  const Number radius = (max)(capsule.radius, rounding_error(span, local.origin, ray.translation));

  // Seen along its axis, the endless cylinder around the capsule is a sphere.
  const Vector axis = normalize(span);
  const auto across = [&](Vector vector) { return vector - axis * dot(vector, axis); };
  const Entry<Vector> side =
      enter_sphere<Vector>({across(local.origin), across(ray.translation)}, radius);
  if (!side) return std::nullopt;
  const Number along = dot(local.at(*side), axis);
  if (along < 0) return enter_sphere(local, radius);
  if (along > length(span))
    return enter_sphere<Vector>({local.origin - span, ray.translation}, radius);
  return side;
}

/// Where a ray enters a box, and through a face of which axis; -1 if it starts inside.
template <class Vector>
struct BoxEntry {
  NumberOf<Vector> fraction;
  int axis = -1;
};

/// The fraction, from 0 to 1, at which a ray crosses a plane on an axis.
template <class Vector>
constexpr NumberOf<Vector> crossing(const Ray<Vector>& ray, int axis, NumberOf<Vector> plane) {
  const NumberOf<Vector> end = ray.origin[axis] + ray.translation[axis];
  const NumberOf<Vector> reached =
      clamp(plane, (min)(ray.origin[axis], end), (max)(ray.origin[axis], end));
  return (reached - ray.origin[axis]) / ray.translation[axis];
}

/// Whatever enters a box also enters every box around it, in spite of rounding.
template <class Vector>
constexpr std::optional<BoxEntry<Vector>> enter_box(const Ray<Vector>& ray,
                                                    const Box<Vector>& box) {
  BoxEntry<Vector> entry;
  NumberOf<Vector> exit = 1;
  for (int i = 0; i < Vector::size; ++i) {
    const NumberOf<Vector> start = ray.origin[i];
    const NumberOf<Vector> end = start + ray.translation[i];
    if ((max)(start, end) < box.low[i] || (min)(start, end) > box.high[i]) return std::nullopt;
    if (start < box.low[i] || start > box.high[i]) {
      const auto fraction = crossing(ray, i, start < end ? box.low[i] : box.high[i]);
      if (fraction >= entry.fraction) entry = {fraction, i};
    }
    if (end < box.low[i] || end > box.high[i]) {
      exit = (min)(exit, crossing(ray, i, start < end ? box.high[i] : box.low[i]));
    }
  }
  if (entry.fraction > exit) return std::nullopt;
  return entry;
}

/// Into the points within `radius` of a box.
template <class Vector>
constexpr Entry<Vector> enter_rounded_box(const Ray<Vector>& ray, const Box<Vector>& box,
                                          NumberOf<Vector> radius) {
  using Number = NumberOf<Vector>;
  radius = (max)(radius, rounding_error(ray.translation));
  if (!enter_box(ray, expand(box, radius))) return std::nullopt;

  // Between two crossings of the box's planes, the offset from the box moves in a straight line.
  std::array<Number, 2 * Vector::size + 1> stops;
  for (int i = 0; i < Vector::size; ++i) {
    stops[2 * i] = crossing(ray, i, box.low[i]);
    stops[2 * i + 1] = crossing(ray, i, box.high[i]);
  }
  stops.back() = 1;
  std::sort(stops.begin(), stops.end());

  Number from = 0;
  Vector offset = ray.origin - closest_point(box, ray.origin);
  for (const Number to : stops) {
    if (to == from) continue;
    const Vector next_offset = ray.at(to) - closest_point(box, ray.at(to));
    if (const auto entry = enter_sphere<Vector>({offset, next_offset - offset}, radius)) {
      return lerp(from, to, *entry);
    }
    from = to;
    offset = next_offset;
  }
  return std::nullopt;
}

}  // namespace backstep::detail
