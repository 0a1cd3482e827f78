// The broad phase beside brute force, in friendly and unfriendly layouts; and sweeps.

#include <cstdint>
#include <string>
#include <vector>

#include <backstep/geometry.hpp>
#include <backstep/math/random.hpp>

#include "bench/table.hpp"

namespace backstep {
namespace {

using bench::work;

template <class Vector>
using Boxes = std::vector<Box<Vector>>;

/// Boxes two units wide, anywhere from the origin to `corner`.
template <class Vector>
Boxes<Vector> scatter(std::size_t count, Vector corner) {
  Random random(1);
  Boxes<Vector> boxes(count);
  for (Box<Vector>& box : boxes) {
    for (int i = 0; i < Vector::size; ++i) box.low[i] = corner[i] * random.fraction();
    box = bounds(Sphere<Vector>{box.low, 1});
  }
  return boxes;
}

template <class Vector>
void fill(BroadPhase<Vector>& phase, const Boxes<Vector>& boxes) {
  phase.clear();
  for (std::uint32_t id = 0; id < boxes.size(); ++id) phase.add(id, boxes[id]);
}

template <class Vector>
void compare_pairs(const std::string& layout, const Boxes<Vector>& boxes) {
  BroadPhase<Vector> phase;
  const auto fill_and_pair = [&] {
    fill(phase, boxes);
    return phase.pairs().size();
  };
  std::vector<IdPair> pairs;
  const auto try_every_pair = [&] {
    pairs.clear();
    for (std::uint32_t a = 0; a < boxes.size(); ++a) {
      for (std::uint32_t b = a + 1; b < boxes.size(); ++b) {
        if (overlap(boxes[a], boxes[b])) pairs.push_back({a, b});
      }
    }
  };
  bench::compare(work(layout + ": " + std::to_string(fill_and_pair()) + " pairs", fill_and_pair),
                 work("trying every pair", try_every_pair));
  if (!std::ranges::equal(phase.pairs(), pairs)) bench::fail("The two found different pairs.");
}

void compare_layouts() {
  compare_pairs("100 spread out", scatter<Vec2>(100, {28, 28}));
  compare_pairs("1,000 spread out", scatter<Vec2>(1000, {90, 90}));
  Boxes<Vec2> boxes = scatter<Vec2>(10'000, {283, 283});
  compare_pairs("10,000 spread out", boxes);
  boxes[0] = {{0, 0}, {283, 283}};
  compare_pairs("10,000, one of them over all", boxes);
  for (std::size_t i = 0; i < boxes.size(); i += 100) {
    boxes[i].low.x = 0;
    boxes[i].high.x = 283;
  }
  compare_pairs("10,000, with 100 long walls", boxes);
  compare_pairs("10,000 in a line", scatter<Vec2>(10'000, {0, 20'000}));
  boxes = scatter<Vec2>(10'000, {100'000, 20'000});
  for (Box<Vec2>& box : boxes) box.high.x += 100'000;
  compare_pairs("10,000 long planks", boxes);
  compare_pairs("10,000 in one cluster", scatter<Vec2>(10'000, {28, 28}));
  compare_pairs("1,000 on one spot", scatter<Vec2>(1000, {0, 0}));
  compare_pairs("10,000 in 3D", scatter<Vec3>(10'000, {68, 68, 68}));
}

void compare_queries() {
  const Boxes<Vec2> boxes = scatter<Vec2>(10'000, {283, 283});
  BroadPhase<Vec2> phase;
  fill(phase, boxes);
  std::size_t next = 0;
  const auto compare = [&](const char* name, auto shape_at, auto meets) {
    const auto any_shape = [&] { return shape_at(boxes[++next % boxes.size()].low); };
    const auto try_every_box = [&] {
      const auto shape = any_shape();
      return std::ranges::count_if(boxes, [&](const Box<Vec2>& box) { return meets(shape, box); });
    };
    bench::compare(work(name, [&] { return phase.query(any_shape()).size(); }),
                   work("trying every box", try_every_box));
  };
  const auto overlaps = [](const Box<Vec2>& a, const Box<Vec2>& b) { return overlap(a, b); };
  const auto hits = [](const Ray<Vec2>& ray, const Box<Vec2>& box) {
    return raycast(ray, box).has_value();
  };
  compare(
      "a small box among 10,000", [](Vec2 at) { return bounds(Sphere<Vec2>{at, 3}); }, overlaps);
  compare(
      "a large box among 10,000", [](Vec2 at) { return bounds(Sphere<Vec2>{at, 80}); }, overlaps);
  compare("a ray among 10,000", [](Vec2 at) { return Ray<Vec2>{at, {16, 12}}; }, hits);
}

/// Spheres that start outside the target and move roughly toward it.
void compare_sweeps(const std::string& name, auto target) {
  Random random(2);
  std::vector<Ray<Vec3>> rays(4096);
  for (Ray<Vec3>& ray : rays) {
    ray.origin = random.unit_vector<Vec3>() * 8;
    ray.translation = random.unit_vector<Vec3>() * 4 - ray.origin;
  }
  const auto each = [&](std::string label, auto cast) {
    const auto cast_all = [&rays, cast] {
      for (const Ray<Vec3>& ray : rays) benchmark::DoNotOptimize(cast(ray));
    };
    return work(std::move(label), cast_all, rays.size());
  };
  const auto sweep_sphere = [&](const Ray<Vec3>& ray) {
    return sweep(Sphere<Vec3>{ray.origin, 1}, ray.translation, target);
  };
  bench::compare(each("sweep a sphere at a " + name + " in 3D", sweep_sphere),
                 each("a ray cast", [&](const Ray<Vec3>& ray) { return raycast(ray, target); }));
}

}  // namespace
}  // namespace backstep

int main() {
  using namespace backstep;
  bench::heading("Broad phase, filling and pairing boxes");
  compare_layouts();
  bench::heading("Geometry, a query");
  compare_queries();
  compare_sweeps("sphere", Sphere<Vec3>{{}, 2});
  compare_sweeps("box", Box<Vec3>{{-1, -2, -1}, {1, 2, 1}});
  compare_sweeps("capsule", Capsule<Vec3>{{-1, -2, 0}, {1, 2, 0}, 1});
}
