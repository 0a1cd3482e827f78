#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>

#include <backstep/geometry.hpp>
#include <backstep/math/random.hpp>

namespace backstep {
namespace {

/// Circles of radius 1, spread so that there is about one pair of overlapping boxes for each.
std::vector<Sphere<Vec2>> crowd(std::int64_t count) {
  Random random(1);
  const Fixed side = sqrt(Fixed(count * 8));
  std::vector<Sphere<Vec2>> circles(count);
  for (auto& circle : circles) circle = {{random.fraction() * side, random.fraction() * side}, 1};
  return circles;
}

void fill(BroadPhase<Vec2>& phase, const std::vector<Sphere<Vec2>>& circles) {
  phase.clear();
  for (std::uint32_t id = 0; id < circles.size(); ++id) phase.add(id, bounds(circles[id]));
}

void fill_and_pair(benchmark::State& bench) {
  const auto circles = crowd(bench.range());
  BroadPhase<Vec2> phase;
  for ([[maybe_unused]] auto iteration : bench) {
    fill(phase, circles);
    benchmark::DoNotOptimize(phase.pairs().size());
  }
}
BENCHMARK(fill_and_pair)->Arg(100)->Arg(1000)->Arg(10000)->Unit(benchmark::kMicrosecond);

void try_every_pair(benchmark::State& bench) {
  std::vector<Box<Vec2>> boxes;
  for (const auto& circle : crowd(bench.range())) boxes.push_back(bounds(circle));
  for ([[maybe_unused]] auto iteration : bench) {
    int pairs = 0;
    for (std::size_t a = 0; a < boxes.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) pairs += overlap(boxes[a], boxes[b]) ? 1 : 0;
    }
    benchmark::DoNotOptimize(pairs);
  }
}
BENCHMARK(try_every_pair)->Arg(100)->Arg(1000)->Arg(10000)->Unit(benchmark::kMicrosecond);

void query_among_10000(benchmark::State& bench, bool ray) {
  const auto circles = crowd(10000);
  BroadPhase<Vec2> phase;
  fill(phase, circles);
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : bench) {
    const auto& circle = circles[next++ % circles.size()];
    benchmark::DoNotOptimize(ray ? phase.query(Ray<Vec2>{circle.center, {16, 12}})
                                 : phase.query(expand(bounds(circle), 2)));
  }
}
BENCHMARK_CAPTURE(query_among_10000, box, false);
BENCHMARK_CAPTURE(query_among_10000, ray, true);

/// Spheres that start outside the target and move roughly toward it.
void sweep_3d(benchmark::State& bench, auto target) {
  Random random(2);
  std::vector<Ray<Vec3>> rays(4096);
  for (Ray<Vec3>& ray : rays) {
    ray.origin = random.unit_vector<Vec3>() * 8;
    ray.translation = random.unit_vector<Vec3>() * 4 - ray.origin;
  }
  std::size_t next = 0;
  for ([[maybe_unused]] auto iteration : bench) {
    const Ray<Vec3>& ray = rays[next++ % rays.size()];
    benchmark::DoNotOptimize(sweep(Sphere<Vec3>{ray.origin, 1}, ray.translation, target));
  }
}
BENCHMARK_CAPTURE(sweep_3d, sphere, Sphere<Vec3>{{}, 2});
BENCHMARK_CAPTURE(sweep_3d, box, Box<Vec3>{{-1, -2, -1}, {1, 2, 1}});
BENCHMARK_CAPTURE(sweep_3d, capsule, Capsule<Vec3>{{-1, -2, 0}, {1, 2, 0}, 1});

}  // namespace
}  // namespace backstep
