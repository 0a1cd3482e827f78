// Time a call, for both formats beside libfixmath and the C library's doubles.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <libfixmath/fix16.h>

#include <backstep/math.hpp>

#include "bench/table.hpp"

namespace {

namespace bench = backstep::bench;
using backstep::Fixed;
using backstep::Fixed32;

/// Both arguments are drawn from this range.
struct Range {
  Fixed low;
  Fixed high;
};

/// Calls `function` on 4,096 seeded pairs, which `convert` puts in the library's own type.
template <class Convert, class Function>
bench::Work calls(std::string name, Range range, Convert convert, Function function) {
  using Value = decltype(convert(Fixed{}));
  backstep::Random random{1};
  std::vector<std::pair<Value, Value>> pairs(4096);
  for (auto& [x, y] : pairs) {
    x = convert(random.between(range.low, range.high));
    y = convert(random.between(range.low, range.high));
  }
  const auto call_all = [=] {
    for (const auto& [x, y] : pairs) benchmark::DoNotOptimize(function(x, y));
  };
  return bench::work(std::move(name), call_all, pairs.size());
}

/// The times of one function. libfixmath, which is Q16.16, lacks some.
using Times = std::vector<bench::Figure>;
enum Library : std::uint8_t { fixed, fixed32, libm, libfixmath };

void print(const Times& times) {
  bench::print_row(times[fixed], times[libm], bench::seconds);
  bench::print_row(times[fixed32], times.back(), bench::seconds);
}

template <class Function, class... Peer>
Times compare(const std::string& name, Range range, Function function, Peer... peer) {
  Times times = bench::measure(
      {calls(
           name + ", Fixed", range, [](Fixed x) { return x; }, function),
       calls(
           name + ", Fixed32", range, [](Fixed x) { return Fixed32{x}; }, function),
       calls(
           "libm, double", range, [](Fixed x) { return x.to_double(); }, function),
       calls("libfixmath", range, [](Fixed x) { return Fixed32{x}.raw(); }, peer)...});
  print(times);
  return times;
}

void print_geometric_means(const std::string& name, const std::vector<Times>& functions) {
  const auto mean = [&](std::string label, Library library) {
    double product = 1;
    for (const Times& times : functions) product *= times[library].value;
    return bench::Figure{std::move(label), std::pow(product, 1.0 / double(functions.size()))};
  };
  for (const bench::Figure& ours :
       {mean(name + ", Fixed", fixed), mean(name + ", Fixed32", fixed32)}) {
    bench::print_row(ours, mean("libm, double", libm), bench::seconds);
    bench::print_row(ours, mean("libfixmath", libfixmath), bench::seconds);
  }
}

}  // namespace

// A function of `x` and `y`, to be inlined as it would be in a game.
#define CALL(expression) []([[maybe_unused]] auto x, [[maybe_unused]] auto y) { return expression; }

int main() {
  bench::heading("Maths, a call");
  print_geometric_means("geometric mean of those seven",
                        {compare("div", {-100, 100}, CALL(x / y), CALL(fix16_div(x, y))),
                         compare("sqrt", {0, 10000}, CALL(sqrt(x)), CALL(fix16_sqrt(x))),
                         compare("sin", {-100, 100}, CALL(sin(x)), CALL(fix16_sin(x))),
                         compare("atan2", {-100, 100}, CALL(atan2(y, x)), CALL(fix16_atan2(y, x))),
                         compare("acos", {-1, 1}, CALL(acos(x)), CALL(fix16_acos(x))),
                         compare("exp", {-8, 8}, CALL(exp(x)), CALL(fix16_exp(x))),
                         compare("log", {1, 10000}, CALL(log(x)), CALL(fix16_log(x)))});
  compare("mul", {-100, 100}, CALL((x * y)), CALL(fix16_mul(x, y)));
  compare("tan", {-100, 100}, CALL(tan(x)), CALL(fix16_tan(x)));
  compare("hypot", {-100, 100}, CALL(hypot(x, y)));
  compare("pow", {1, 4}, CALL(pow(x, y)));
  compare("pow, cube", {1, 4}, CALL(pow(x, 3)));
}
