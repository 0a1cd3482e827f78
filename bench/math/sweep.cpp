// Compares each one-argument function of Fixed32 with long double, at every argument of its domain,
// and prints the largest error in lsb. Takes some minutes; name functions to sweep only those.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

#include <backstep/math.hpp>

namespace {

using backstep::Fixed32;

constexpr long double one = 1 << Fixed32::fraction_bits;

/// The long double functions are slow, so a double picks out the arguments that could be the worst:
/// its own error is far below `margin`.
template <class Function>
long double largest_error(Fixed32 low, Fixed32 high, Function function) {
  constexpr double margin = 1e-4;
  const auto error = [&]<class Real>(Fixed32 x, Real exact) {
    return std::abs(static_cast<Real>(function(x).raw()) -
                    std::clamp<Real>(exact * static_cast<Real>(one), INT32_MIN, INT32_MAX));
  };
  long double largest = 0;
  double threshold = 0;
  for (std::int64_t raw = low.raw(); raw <= high.raw(); ++raw) {
    const auto x = Fixed32::from_raw(static_cast<std::int32_t>(raw));
    if (error(x, function(x.to_double())) <= threshold) continue;
    largest = std::max(largest, error(x, function(static_cast<long double>(x))));
    threshold = static_cast<double>(largest) - margin;
  }
  return largest;
}

}  // namespace

int main(int count, char** arguments) {
  using std::acos, std::asin, std::atan, std::cos, std::exp, std::exp2, std::log, std::log2,
      std::sin, std::sqrt, std::tan;
  const std::vector<std::string_view> wanted(arguments + 1, arguments + count);
  int swept = 0;
  bool passed = true;
  const auto sweep = [&](const char* name, Fixed32 low, Fixed32 high, double limit, auto function) {
    if (!wanted.empty() && std::ranges::count(wanted, name) == 0) return;
    const long double error = largest_error(low, high, function);
    std::printf("%-5s %.4Lf\n", name, error);
    std::fflush(stdout);
    passed = passed && error <= limit;
    ++swept;
  };
  const Fixed32 lowest = Fixed32::lowest();
  const Fixed32 highest = Fixed32::highest();
  sweep("asin", -1, 1, 1, [](auto x) { return asin(x); });
  sweep("acos", -1, 1, 1, [](auto x) { return acos(x); });
  sweep("sqrt", 0, highest, 0.5, [](auto x) { return sqrt(x); });
  sweep("log", Fixed32::epsilon(), highest, 1, [](auto x) { return log(x); });
  sweep("log2", Fixed32::epsilon(), highest, 1, [](auto x) { return log2(x); });
  sweep("exp", lowest, highest, 1, [](auto x) { return exp(x); });
  sweep("exp2", lowest, highest, 1, [](auto x) { return exp2(x); });
  sweep("sin", lowest, highest, 1, [](auto x) { return sin(x); });
  sweep("cos", lowest, highest, 1, [](auto x) { return cos(x); });
  sweep("atan", lowest, highest, 1, [](auto x) { return atan(x); });
  sweep("tan", lowest, highest, 1, [](auto x) { return tan(x); });
  if (swept < std::ssize(wanted)) {
    std::fputs("One of the names is not that of a one-argument function.\n", stderr);
    return 2;
  }
  return passed ? 0 : 1;
}
