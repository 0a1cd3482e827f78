#pragma once

#include <cstddef>
#include <tuple>

#include <backstep/detail/codec.hpp>
#include <backstep/detail/struct_codec.hpp>
#include <backstep/geometry/shapes.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/quaternion.hpp>
#include <backstep/math/random.hpp>
#include <backstep/math/vector.hpp>

namespace backstep::detail {

template <class Raw>
struct Codec<BasicFixed<Raw>> : NumberCodec<BasicFixed<Raw>, BACKSTEP_KIND_FIXED> {};

template <>
struct Codec<Tick> : NumberCodec<Tick, BACKSTEP_KIND_INT> {};

template <>
struct Codec<Seat> : NumberCodec<Seat, BACKSTEP_KIND_UINT> {};

// The maths depends on nothing, so its structs have their lists here.
#define BACKSTEP_MEMBERS_OF(Type, ...)                                            \
  struct Members<Type> {                                                          \
    using BackstepSelf = Type;                                                    \
    static constexpr std::array names{BACKSTEP_EACH(BACKSTEP_NAME, __VA_ARGS__)}; \
    static constexpr auto tie(auto& value) {                                      \
      auto& [__VA_ARGS__] = value;                                                \
      return std::tie(__VA_ARGS__);                                               \
    }                                                                             \
    static constexpr auto offsets() {                                             \
      return std::array{BACKSTEP_EACH(BACKSTEP_OFFSET, __VA_ARGS__)};             \
    }                                                                             \
  }

template <FixedPoint Number>
BACKSTEP_MEMBERS_OF(BasicVec2<Number>, x, y);

template <FixedPoint Number>
BACKSTEP_MEMBERS_OF(BasicVec3<Number>, x, y, z);

template <FixedPoint Number>
BACKSTEP_MEMBERS_OF(BasicQuat<Number>, x, y, z, w);

template <Components Vector>
BACKSTEP_MEMBERS_OF(Sphere<Vector>, center, radius);

template <Components Vector>
BACKSTEP_MEMBERS_OF(Box<Vector>, low, high);

template <Components Vector>
BACKSTEP_MEMBERS_OF(Capsule<Vector>, start, end, radius);

template <Components Vector>
BACKSTEP_MEMBERS_OF(Ray<Vector>, origin, translation);

template <>
BACKSTEP_MEMBERS_OF(Pcg32, state, stream);

template <>
BACKSTEP_MEMBERS_OF(Xorshift32, state);

}  // namespace backstep::detail
