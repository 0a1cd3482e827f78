// Time a call, for both formats beside libfixmath and the C library's doubles.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <benchmark/benchmark.h>
#include <libfixmath/fix16.h>

#include <backstep/math.hpp>

namespace {

using backstep::Fixed;
using backstep::Fixed32;

/// Both arguments are drawn from this range.
struct Range {
  Fixed low;
  Fixed high;
};

/// Times `function` on 4,096 seeded pairs, which `convert` puts in the library's own type.
template <class Convert, class Function>
void measure(const std::string& name, Range range, Convert convert, Function function) {
  using Value = decltype(convert(Fixed{}));
  backstep::Random random{1};
  std::vector<std::pair<Value, Value>> pairs(4096);
  for (auto& [x, y] : pairs) {
    x = convert(random.between(range.low, range.high));
    y = convert(random.between(range.low, range.high));
  }
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    while (state.KeepRunningBatch(std::ssize(pairs))) {
      for (const auto& [x, y] : pairs) benchmark::DoNotOptimize(function(x, y));
    }
  });
}

template <class Function>
void row(const std::string& name, Range range, Function function) {
  measure(name + "/Fixed", range, [](Fixed x) { return x; }, function);
  measure(name + "/Fixed32", range, [](Fixed x) { return Fixed32{x}; }, function);
  measure(name + "/libm", range, [](Fixed x) { return x.to_double(); }, function);
}

template <class Function, class Peer>
void row(const std::string& name, Range range, Function function, Peer peer) {
  row(name, range, function);
  measure(name + "/libfixmath", range, [](Fixed x) { return Fixed32{x}.raw(); }, peer);
}

// A function of `x` and `y`, to be inlined as it would be in a game.
#define CALL(expression) []([[maybe_unused]] auto x, [[maybe_unused]] auto y) { return expression; }

bool register_rows() {
  row("mul", {-100, 100}, CALL((x * y)), CALL(fix16_mul(x, y)));
  row("div", {-100, 100}, CALL(x / y), CALL(fix16_div(x, y)));
  row("sqrt", {0, 10000}, CALL(sqrt(x)), CALL(fix16_sqrt(x)));
  row("hypot", {-100, 100}, CALL(hypot(x, y)));
  row("sin", {-100, 100}, CALL(sin(x)), CALL(fix16_sin(x)));
  row("tan", {-100, 100}, CALL(tan(x)), CALL(fix16_tan(x)));
  row("acos", {-1, 1}, CALL(acos(x)), CALL(fix16_acos(x)));
  row("atan2", {-100, 100}, CALL(atan2(y, x)), CALL(fix16_atan2(y, x)));
  row("exp", {-8, 8}, CALL(exp(x)), CALL(fix16_exp(x)));
  row("log", {1, 10000}, CALL(log(x)), CALL(fix16_log(x)));
  row("pow", {1, 4}, CALL(pow(x, y)));
  return true;
}

const bool registered = register_rows();

}  // namespace
