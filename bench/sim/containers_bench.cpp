// A state's containers with 10,000 values of 64 bytes, beside the standard library's.

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "bench/sim/shapes.hpp"
#include "bench/table.hpp"

namespace backstep {
namespace {

using bench::work;
using Unit = shapes::Padded;

constexpr std::size_t count = 10'000;

std::vector<Unit> random_units(std::size_t size) {
  Random random(1);
  std::vector<Unit> units(size);
  for (Unit& unit : units) fill(unit, random);
  return units;
}

bench::Work total_health(std::string name, const auto& units) {
  return work(std::move(name), [&units] {
    std::uint32_t total = 0;
    for (const Unit& unit : units) total += unit.health;
    return total;
  });
}

bench::Work refill(std::string name, auto& container, const std::vector<Unit>& units) {
  return work(std::move(name), [&container, &units] {
    container.clear();
    for (const Unit& unit : units) {
      if constexpr (requires { container.push_back(unit); }) {
        container.push_back(unit);
      } else {
        container.insert(unit);
      }
    }
  });
}

void compare_containers() {
  const std::vector<Unit> units = random_units(count);
  const auto pool = std::make_unique<Pool<Unit, count>>();
  const auto row = std::make_unique<InlineVector<Unit, count>>();
  std::vector<Unit> vector;
  bench::compare({refill("fill a Pool", *pool, units), refill("fill an InlineVector", *row, units)},
                 refill("std::vector", vector, units));
  bench::compare(
      {total_health("iterate a Pool", *pool), total_health("iterate an InlineVector", *row)},
      total_health("std::vector", vector));

  Random random;
  const auto replace_in_pool = [&] {
    // The lowest free slot is the furthest from the next one, which is the hardest case.
    pool->erase(pool->handle_at(random.below(count / 2)));
    pool->erase(pool->handle_at(count / 2 + random.below(count / 2)));
    pool->insert(units[0]);
    pool->insert(units[1]);
  };
  const auto replace_in_vector = [&] {
    for (std::size_t i = 0; i < 2; ++i) {
      vector[random.below(count)] = vector.back();
      vector.back() = units[i];
    }
  };
  bench::compare(work("erase and insert one value of a full Pool", replace_in_pool, 2),
                 work("std::vector, swap and pop", replace_in_vector, 2));

  const auto shift = [&](std::string name, auto& container) {
    return work(std::move(name), [&container, &units] {
      container.erase(container.begin());
      container.insert(container.begin(), units[0]);
    });
  };
  bench::compare(shift("erase and insert at an InlineVector's front", *row),
                 shift("std::vector", vector));

  pool->erase_if([&](const Unit& /*unit*/) { return random.below(10) != 0; });
  vector.resize(pool->size());
  bench::compare(total_health("iterate a Pool that is a tenth full", *pool),
                 total_health("std::vector", vector));
}

void compare_sorts(const std::string& name, const std::vector<Unit>& input) {
  const auto less = [](const Unit& a, const Unit& b) { return a.health < b.health; };
  std::vector<Unit> units;
  const auto standard = [&] { std::ranges::sort(units = input, less); };
  bench::compare(work("stable_sort " + name, [&] { stable_sort(units = input, less); }),
                 work("std::sort", standard));
}

void compare_sorts() {
  compare_sorts("100,000 shuffled", random_units(10 * count));
  std::vector<Unit> units = random_units(count);
  compare_sorts("shuffled", units);
  for (Unit& unit : units) unit.health %= 4;
  compare_sorts("with four keys", units);
  for (std::uint32_t i = 0; i < count; ++i) units[i].health = count - i;
  compare_sorts("reversed", units);
  Random random;
  for (std::uint32_t i = 0; i < count; ++i) units[i].health = i + random.below(8U);
  compare_sorts("nearly sorted", units);
}

}  // namespace
}  // namespace backstep

int main() {
  backstep::bench::heading("Containers, 10,000 values of 64 bytes");
  backstep::compare_containers();
  backstep::compare_sorts();
}
