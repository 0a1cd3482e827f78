#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <random>
#include <vector>

#define XXH_INLINE_ALL
#include <benchmark/benchmark.h>
#include <xxhash.h>

#include <backstep/containers.hpp>
#include <backstep/math.hpp>
#include <backstep/serialize.hpp>
#include <backstep/state_hash.hpp>

#include "sim/diff.hpp"

namespace backstep {
namespace {

constexpr std::size_t state_size = 64 << 10;

/// 64 bytes, of which 9 are padding, in three gaps.
struct PaddedUnit {
  Vec2 position, velocity;
  bool alive;
  std::int32_t health;
  std::uint8_t team;
  std::uint16_t cooldown;
  Fixed32 heading;
  Handle<PaddedUnit> target;
  std::uint16_t ammunition;
  std::uint8_t weapon;
  BACKSTEP_FIELDS(position, velocity, alive, health, team, cooldown, heading, target, ammunition,
                  weapon);
};

struct DenseUnit {
  Vec2 position, velocity;
  std::array<std::int32_t, 8> counters;
  BACKSTEP_FIELDS(position, velocity, counters);
};

template <class Unit>
struct State {
  std::array<Unit, state_size / sizeof(Unit)> units;
  BACKSTEP_FIELDS(units);
};

/// The speed of a copy depends on where in a page its two ends lie, so all of these lie alike.
struct alignas(4096) {
  State<PaddedUnit> padded;
  State<DenseUnit> dense;
  std::array<std::uint8_t, state_size> bytes;
  std::array<std::uint8_t, state_size> out;
} memory;

void measure(benchmark::State& bench, std::size_t size, auto work) {
  memory = {};  // Untouched pages would all be one shared page of zeros.
  benchmark::DoNotOptimize(&memory);
  for ([[maybe_unused]] auto iteration : bench) {
    benchmark::DoNotOptimize(work());
    benchmark::ClobberMemory();
  }
  bench.SetBytesProcessed(bench.iterations() * static_cast<std::int64_t>(size));
}

std::uint64_t bytewise_fnv(Bytes bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

std::uint64_t xxh3(Bytes bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void hash(benchmark::State& bench, std::uint64_t (*function)(Bytes)) {
  const Bytes bytes = Bytes(memory.bytes).first(bench.range());
  measure(bench, bytes.size(), [&] { return function(bytes); });
}
BENCHMARK_CAPTURE(hash, bytewise_fnv, bytewise_fnv)->Arg(4096)->Arg(state_size);
BENCHMARK_CAPTURE(hash, xxh3, xxh3)->Arg(4096)->Arg(state_size);
BENCHMARK_CAPTURE(hash, portable, detail::portable_state_hash)->Arg(4096)->Arg(state_size);
BENCHMARK_CAPTURE(hash, chosen, state_hash)->Arg(4096)->Arg(state_size);

void plain_memcpy(benchmark::State& bench) {
  measure(bench, state_size, [] { return std::memcpy(&memory.out, &memory.bytes, state_size); });
}
BENCHMARK(plain_memcpy);

void serialize_dense(benchmark::State& bench) {
  measure(bench, state_size, [] { return serialize(memory.dense, memory.out); });
}
BENCHMARK(serialize_dense);

void serialize_padded(benchmark::State& bench) {
  measure(bench, state_size, [] { return serialize(memory.padded, memory.out); });
}
BENCHMARK(serialize_padded);

void deserialize_padded(benchmark::State& bench) {
  const Buffer bytes = serialize(memory.padded);
  measure(bench, state_size, [&] { return deserialize(bytes, memory.padded); });
}
BENCHMARK(deserialize_padded);

/// About 16 MiB, with one bit of difference near the end.
template <class Units>
void diff_large(benchmark::State& bench, Units& units) {
  const Schema schema = *Schema::from(type_of<Units>());
  const Buffer a = serialize(units);
  Buffer b = a;
  b[b.size() - 2] ^= 1;
  measure(bench, a.size(), [&] { return diff_states(schema, a, b, 16).total; });
}

void diff_array(benchmark::State& bench) {
  diff_large(bench, *std::make_unique<std::array<PaddedUnit, 300000>>());
}
BENCHMARK(diff_array)->Unit(benchmark::kMillisecond);

void diff_pool(benchmark::State& bench) {
  const auto pool = std::make_unique<Pool<PaddedUnit, 280000>>();
  while (pool->insert({})) continue;
  diff_large(bench, *pool);
}
BENCHMARK(diff_pool)->Unit(benchmark::kMillisecond);

void sort_10000(benchmark::State& bench, bool standard) {
  std::mt19937 random(1);
  std::vector<PaddedUnit> shuffled(10000);
  for (PaddedUnit& unit : shuffled) unit.health = static_cast<std::int32_t>(random());
  const auto less = [](const PaddedUnit& a, const PaddedUnit& b) { return a.health < b.health; };
  std::vector<PaddedUnit> units;
  measure(bench, shuffled.size() * sizeof(PaddedUnit), [&] {
    units = shuffled;
    if (standard) {
      std::ranges::sort(units, less);
    } else {
      stable_sort(units, less);
    }
    return units.data();
  });
}
BENCHMARK_CAPTURE(sort_10000, std_sort, true)->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(sort_10000, stable_sort, false)->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace backstep
