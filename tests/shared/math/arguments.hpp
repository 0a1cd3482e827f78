#pragma once

#include <cstdint>
#include <vector>

#include <backstep/math.hpp>

namespace backstep {

/// Pairs of arguments: every two edge cases, then `seeded` pairs of every order of magnitude.
template <FixedPoint Number>
std::vector<BasicVec2<Number>> arguments(int seeded) {
  std::vector<Number> edges;
  for (const Number centre : {Number{0}, Number{1}, Number{2}, Number::half_pi(), Number::pi(),
                              Number{Number::fraction_bits - 1}, Number::highest()}) {
    for (const Number step : {-Number::epsilon(), Number{}, Number::epsilon()}) {
      edges.push_back(wrapping_add(centre, step));
      edges.push_back(wrapping_subtract(Number{}, edges.back()));
    }
  }
  std::vector<BasicVec2<Number>> pairs;
  for (const Number x : edges) {
    for (const Number y : edges) pairs.push_back({x, y});
  }
  Random random{1};
  const auto draw = [&] {
    const auto raw = static_cast<typename Number::RawType>(random.next64());
    return Number::from_raw(raw >> random.below(2 * Number::fraction_bits));
  };
  for (int i = 0; i < seeded; ++i) pairs.push_back({draw(), draw()});
  return pairs;
}

}  // namespace backstep
