#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <vector>

#include <gtest/gtest.h>

#include <backstep/geometry.hpp>

namespace backstep {
namespace {

// The reference: distances in double, and a search for their least value along a line.

using Point = std::array<double, 3>;

template <class Vector>
Point point_of(Vector vector) {
  Point point{};
  for (int i = 0; i < Vector::size; ++i) point[i] = vector[i].to_double();
  return point;
}

Point advance(Point from, Point step, double times) {
  return {from[0] + step[0] * times, from[1] + step[1] * times, from[2] + step[2] * times};
}
double inner(Point a, Point b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
double norm(Point a) { return std::sqrt(inner(a, a)); }

/// How far a point is outside a shape; negative inside.
template <class Vector>
double clearance(const Capsule<Vector>& capsule, Point point) {
  const Point axis = point_of(capsule.end - capsule.start);
  const Point offset = advance(point, point_of(capsule.start), -1);
  const double t = norm(axis) == 0 ? 0 : inner(offset, axis) / inner(axis, axis);
  return norm(advance(offset, axis, -std::clamp(t, 0.0, 1.0))) - capsule.radius.to_double();
}
template <class Vector>
double clearance(const Sphere<Vector>& sphere, Point point) {
  return norm(advance(point, point_of(sphere.center), -1)) - sphere.radius.to_double();
}
template <class Vector>
double clearance(const Box<Vector>& box, Point point) {
  Point outside{};
  double farthest = -HUGE_VAL;
  for (int i = 0; i < Vector::size; ++i) {
    const double gap =
        std::max(box.low[i].to_double() - point[i], point[i] - box.high[i].to_double());
    outside[i] = std::max(gap, 0.0);
    farthest = std::max(farthest, gap);
  }
  return farthest < 0 ? farthest : norm(outside);
}

/// Clearance is convex along a line, so a ternary search finds its least value.
double least_clearance(const auto& shape, Point origin, Point translation, double high = 1) {
  const auto at = [&](double t) { return clearance(shape, advance(origin, translation, t)); };
  double low = 0;
  for (int i = 0; i < 75; ++i) {
    const double third = (high - low) / 3;
    if (at(low + third) < at(high - third)) {
      high -= third;
    } else {
      low += third;
    }
  }
  return at(low);
}

/// Makes shapes of about one size. Half of all scenes lie on a coarse grid, where shapes are often
/// parallel, touching, or of no length or thickness.
template <class Vector>
class Scenes {
 public:
  using Number = NumberOf<Vector>;

  explicit Scenes(double scale) : scale_(scale) {}

  void next() { on_grid_ = random_() % 2 == 0; }
  [[nodiscard]] double tolerance() const {
    return (40 * scale_ + 16) * Number::epsilon().to_double();
  }

  Number size() {
    const double part = static_cast<double>(random_() % 1000001) / 1000000;
    return Number((on_grid_ ? std::floor(part * 4) / 4 : part) * scale_);
  }
  Vector point() {
    Vector point;
    for (int i = 0; i < Vector::size; ++i) point[i] = size() * 2 - Number(scale_);
    return point;
  }
  Sphere<Vector> sphere() { return {point(), size() / 2}; }
  Capsule<Vector> capsule() { return {point(), point(), size() / 2}; }
  Box<Vector> box() { return bounds(Capsule<Vector>{point(), point(), 0}); }

 private:
  std::mt19937 random_{1};
  double scale_;
  bool on_grid_ = false;
};

/// Checks a sweep against its definition, and returns whether it hit.
template <class Vector>
bool check_sweep(const Sphere<Vector>& sphere, Vector translation, const auto& target,
                 double tolerance) {
  const Point origin = point_of(sphere.center);
  const Point way = point_of(translation);
  const double radius = sphere.radius.to_double();
  const auto hit = sweep(sphere, translation, target);
  const double least = least_clearance(target, origin, way) - radius;
  const bool swept_overlaps =
      overlap(Capsule<Vector>{sphere.center, sphere.center + translation, sphere.radius}, target);
  EXPECT_LE(hit ? least : -least, tolerance);
  EXPECT_LE(swept_overlaps ? least : -least, tolerance);
  if (!hit) return false;

  const double fraction = hit->fraction.to_double();
  const Point center = advance(origin, way, fraction);
  const double gap = clearance(target, center);
  EXPECT_TRUE(fraction >= 0 && fraction <= 1);
  EXPECT_LE(gap - radius, tolerance);
  if (fraction > 0) {
    EXPECT_GE(least_clearance(target, origin, way, fraction) - radius, -tolerance);
  }
  EXPECT_NEAR(norm(point_of(hit->normal)), 1, 1e-4);
  EXPECT_NEAR(norm(advance(advance(point_of(hit->point), point_of(hit->normal), gap), center, -1)),
              0, 2 * tolerance);
  return true;
}

template <class Vector>
void check_scenes(double scale) {
  constexpr int count = 600;
  Scenes<Vector> scenes(scale);
  const double tolerance = scenes.tolerance();
  std::array<int, 3> hits{};
  for (int i = 0; i < count && !testing::Test::HasFailure(); ++i) {
    SCOPED_TRACE(testing::Message() << Vector::size << "D, scale " << scale << ", scene " << i);
    scenes.next();
    Sphere<Vector> mover = scenes.sphere();
    if (i % 3 == 0) mover.radius = 0;
    const Vector translation = scenes.point() * 2;
    const auto check = [&](const auto& target) {
      const double gap = clearance(target, point_of(mover.center));
      const double apart = gap - mover.radius.to_double();
      EXPECT_LE(overlap(mover, target) ? apart : -apart, tolerance);
      EXPECT_LE(contains(target, mover.center) ? gap : -gap, tolerance);
      const Vector closest = closest_point(target, mover.center);
      EXPECT_NEAR(distance(closest, mover.center).to_double(), std::max(gap, 0.0), tolerance);
      EXPECT_LE(clearance(target, point_of(closest)), tolerance);
      EXPECT_EQ(raycast(Ray<Vector>{mover.center, translation}, target),
                sweep<Vector>({mover.center, 0}, translation, target));
      return check_sweep(mover, translation, target, tolerance) ? 1 : 0;
    };
    hits[0] += check(scenes.sphere());
    hits[1] += check(scenes.box());
    hits[2] += check(scenes.capsule());
    const std::array capsules{scenes.capsule(), scenes.capsule()};
    EXPECT_EQ(overlap(capsules[0], capsules[1]), overlap(capsules[1], capsules[0]));
  }
  for (const int found : hits) EXPECT_TRUE(found > count / 30 && found < count * 3 / 4) << found;
}

TEST(Shapes, AgreeWithDoublesIn2D) {
  for (const double scale : {0.01, 10.0, 1e8}) check_scenes<Vec2>(scale);
}

TEST(Shapes, AgreeWithDoublesIn3D) {
  for (const double scale : {0.01, 10.0, 1e8}) check_scenes<Vec3>(scale);
}

TEST(Shapes, AgreeWithDoublesInQ16) {
  for (const double scale : {1.0, 2000.0}) check_scenes<Vec3x32>(scale);
}

static_assert(raycast(Ray<Vec2>{{-4, 0}, {8, 0}}, Sphere<Vec2>{{0, 0}, 2}) ==
              Hit<Vec2>{Fixed(1) / 4, {-2, 0}, {-1, 0}});

TEST(Shapes, TouchingCountsAndOneLsbApartDoesNot) {
  const Fixed lsb = Fixed::epsilon();
  const Box<Vec2> box{{-1, -1}, {0, 0}};
  EXPECT_TRUE(overlap(Sphere<Vec2>{{3, 4}, 5}, box));
  EXPECT_FALSE(overlap(Sphere<Vec2>{{3, 4}, 5 - lsb}, box));
  EXPECT_TRUE(overlap(Sphere<Vec2>{{3, 4}, 2}, Sphere<Vec2>{{}, 3}));
  EXPECT_FALSE(overlap(Sphere<Vec2>{{3, 4}, 2}, Sphere<Vec2>{{}, 3 - lsb}));
  EXPECT_TRUE(overlap(box, Box<Vec2>{{0, 0}, {1, 1}}));
  EXPECT_FALSE(overlap(box, Box<Vec2>{{0, lsb}, {1, 1}}));
  EXPECT_FALSE(overlap(Box<Vec2>{{lsb, 0}, {1, 1}}, box));
}

TEST(Casts, NothingSlipsThroughAWallOfNoThickness) {
  Scenes<Vec2> scenes(1000);
  for (int i = 0; i < 3000; ++i) {
    const Capsule<Vec2> wall{scenes.point(), scenes.point(), 0};
    const Vec2 origin = scenes.point();
    const Ray<Vec2> ray{origin, (lerp(wall.start, wall.end, Fixed(1) / 3) - origin) * 2};
    const auto hit = raycast(ray, wall);
    ASSERT_TRUE(hit) << i;
    ASSERT_LT(dot(hit->normal, ray.translation), 0);
    ASSERT_NEAR(dot(hit->normal, normalize(wall.end - wall.start)).to_double(), 0, 1e-8);
    ASSERT_TRUE(overlap(wall, Capsule<Vec2>{origin, ray.at(1), 0}));

    const Box<Vec2> sheet{{0, -2000}, {0, 2000}};
    const Ray<Vec2> across{origin, {origin.x * -3, 1}};
    ASSERT_TRUE(raycast(across, sheet));
    ASSERT_TRUE(sweep<Vec2>({origin, Fixed::epsilon()}, across.translation, sheet));
  }
}

TEST(Casts, WhatStartsInsideIsShownTheNearestWayOut) {
  EXPECT_EQ(sweep<Vec2>({{1, 9}, 1}, {0, 0}, Box<Vec2>{{-5, 0}, {5, 10}}),
            (Hit<Vec2>{0, {1, 10}, {0, 1}}));
  EXPECT_EQ(raycast<Vec3>({{0, 0, 1}, {5, 0, 0}}, Sphere<Vec3>{{}, 3}),
            (Hit<Vec3>{0, {0, 0, 3}, {0, 0, 1}}));
  EXPECT_EQ(raycast<Vec3>({{2, 0, 0}, {}}, Capsule<Vec3>{{}, {4, 0, 0}, 1}),
            (Hit<Vec3>{0, {2, 1, 0}, {0, 1, 0}}));
}

template <class Vector>
void check_broad_phase(std::uint32_t count, NumberOf<Vector> shrink) {
  Scenes<Vector> scenes(100);
  std::vector<Box<Vector>> boxes;
  for (std::uint32_t id = 0; id < count; ++id) {
    scenes.next();
    const Sphere<Vector> sphere = scenes.sphere();
    boxes.push_back(bounds(Sphere<Vector>{sphere.center, sphere.radius / (id < 3 ? 1 : shrink)}));
  }
  BroadPhase<Vector> phase;
  phase.add(9999, scenes.box());
  EXPECT_TRUE(phase.pairs().empty());
  phase.clear();
  for (std::uint32_t id = count; id-- > 0;) phase.add(id, boxes[id]);

  std::vector<IdPair> pairs;
  for (std::uint32_t a = 0; a < count; ++a) {
    for (std::uint32_t b = a + 1; b < count; ++b) {
      if (overlap(boxes[a], boxes[b])) pairs.push_back({a, b});
    }
  }
  EXPECT_TRUE(std::ranges::equal(phase.pairs(), pairs)) << count;

  for (int i = 0; i < 30; ++i) {
    scenes.next();
    const Box<Vector> box = scenes.box();
    const Ray<Vector> ray{scenes.point(), scenes.point()};
    std::vector<std::uint32_t> in_box;
    std::vector<std::uint32_t> on_ray;
    for (std::uint32_t id = 0; id < count; ++id) {
      if (overlap(box, boxes[id])) in_box.push_back(id);
      if (raycast(ray, expand(boxes[id], i % 2))) on_ray.push_back(id);
    }
    EXPECT_TRUE(std::ranges::equal(phase.query(box), in_box));
    EXPECT_TRUE(std::ranges::equal(phase.query(ray, i % 2), on_ray));
  }
}

TEST(BroadPhase, AgreesWithTryingEveryPairInOrderOfId) {
  for (const std::uint32_t count : {0, 1, 8, 9, 100, 1000}) {
    check_broad_phase<Vec2>(count, 20);
    check_broad_phase<Vec3>(count, 5);
  }
}

TEST(BroadPhase, SortsIdsThatDifferInAnyOfTheirBytesOnOneSpot) {
  const Box<Vec2> spot{{1, 1}, {2, 2}};
  for (const std::uint32_t stride : {1U, 0x100U, 0x10001U, 0x1010101U}) {
    BroadPhase<Vec2> phase;
    std::vector<std::uint32_t> ids;
    std::vector<IdPair> pairs;
    for (std::uint32_t a = 0; a < 200; ++a) {
      phase.add(a * 77 % 200 * stride, spot);
      ids.push_back(a * stride);
      for (std::uint32_t b = a + 1; b < 200; ++b) pairs.push_back({a * stride, b * stride});
    }
    EXPECT_TRUE(std::ranges::equal(phase.query(spot), ids)) << stride;
    EXPECT_TRUE(std::ranges::equal(phase.pairs(), pairs)) << stride;
  }
}

TEST(BroadPhase, HoldsTenThousandAndKeepsItsMemory) {
  BroadPhase<Vec2> phase;
  phase.reserve(10001, 40000);
  const IdPair* const reserved = phase.pairs().data();
  for (int tick = 0; tick < 2; ++tick) {
    phase.clear();
    for (int i = 0; i < 10000; ++i)
      phase.add(i, bounds(Sphere<Vec2>{{i % 100 * 2, i / 100 * 2}, 1}));
    const Vec2 far{Fixed::highest(), Fixed::lowest()};
    phase.add(10000, {far, far});
    EXPECT_EQ(phase.pairs().size(), 2U * 100 * 99 + 2 * 99 * 99);
    EXPECT_EQ(phase.pairs().data(), reserved);
  }
}

}  // namespace
}  // namespace backstep
