#pragma once

#include <backstep/math/fixed.hpp>
#include <backstep/math/product_sum.hpp>
#include <backstep/math/vector.hpp>

namespace backstep {

/// A quaternion; one of length 1 is a rotation in space. It starts as the rotation by nothing.
/// Sums, scaling, `dot`, `length`, `normalize` and `lerp` are those of vectors.
template <FixedPoint T>
struct BasicQuat {
  using Number = T;
  static constexpr int size = 4;

  Number x;
  Number y;
  Number z;
  Number w = 1;

  constexpr bool operator==(const BasicQuat&) const = default;
  constexpr Number& operator[](int index) {
    return index == 0 ? x : index == 1 ? y : index == 2 ? z : w;
  }
  constexpr const Number& operator[](int index) const {
    return index == 0 ? x : index == 1 ? y : index == 2 ? z : w;
  }

  /// The rotation by `second` and then by `a`. Rounding adds up: `normalize` a running product.
  friend constexpr BasicQuat operator*(BasicQuat a, detail::Operand<BasicQuat> second) {
    const auto [b, site] = second;
    return {(product(a.w, b.x) + product(a.x, b.w) + product(a.y, b.z) - product(a.z, b.y))
                .rounded(site),
            (product(a.w, b.y) + product(a.y, b.w) + product(a.z, b.x) - product(a.x, b.z))
                .rounded(site),
            (product(a.w, b.z) + product(a.z, b.w) + product(a.x, b.y) - product(a.y, b.x))
                .rounded(site),
            (product(a.w, b.w) - product(a.x, b.x) - product(a.y, b.y) - product(a.z, b.z))
                .rounded(site)};
  }
  friend constexpr BasicQuat& operator*=(BasicQuat& a, detail::Operand<BasicQuat> b) {
    return a = a * b;
  }
};

using Quat = BasicQuat<Fixed>;

/// The same in Q16.16.
using Quatx32 = BasicQuat<Fixed32>;

/// The opposite rotation.
template <FixedPoint Number>
constexpr BasicQuat<Number> conjugate(BasicQuat<Number> q) {
  return {-q.x, -q.y, -q.z, q.w};
}

}  // namespace backstep
