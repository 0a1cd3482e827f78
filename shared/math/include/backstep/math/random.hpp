#pragma once

// Random numbers for a simulation. A generator is plain data: keep it in the game's state, and it
// rolls back with it. Any bit pattern is a working generator. None is fit for secrets.
//
// C++ leaves the order of a call's arguments to the compiler, so `f(random.next(), random.next())`
// differs between platforms. Draw in separate statements, or inside braces.

#include <bit>
#include <concepts>
#include <cstdint>

#include <backstep/math/arithmetic.hpp>
#include <backstep/math/fixed.hpp>
#include <backstep/math/vector.hpp>
#include <backstep/math/wide.hpp>

namespace backstep {

/// What can be drawn from a `Generator`, which derives from this and has a 32-bit `next()`. Results
/// depend on the values of the arguments, never on the width of their types.
template <class Generator>
class RandomDraws {
 public:
  constexpr bool operator==(const RandomDraws&) const = default;

  /// 64 random bits.
  constexpr std::uint64_t next64() {
    const std::uint64_t upper = next32();
    return upper << 32 | next32();
  }

  /// An integer from 0 to `bound` - 1, each equally likely; 0 if `bound` is not positive.
  template <detail::Integer T>
  constexpr T below(T bound) {
    return bound > 0 ? static_cast<T>(up_to(static_cast<std::uint64_t>(bound) - 1)) : T{0};
  }

  /// An integer from `low` to `high` inclusive, each equally likely; `low` if `high` is below it.
  template <detail::Integer T>
  constexpr T between(T low, Like<T> high) {
    if (high < low) return low;
    const auto start = static_cast<std::uint64_t>(low);
    return static_cast<T>(start + up_to(static_cast<std::uint64_t>(high) - start));
  }

  /// The same for fixed-point numbers.
  template <FixedPoint Number>
  constexpr Number between(Number low, Like<Number> high) {
    return Number::from_raw(between(low.raw(), high.raw()));
  }

  /// A number that is at least 0 and below 1.
  template <FixedPoint Number = Fixed>
  constexpr Number fraction() {
    return detail::wrap<Number>(next32() >> (32 - Number::fraction_bits));
  }

  /// True with the given probability.
  template <FixedPoint Number>
  constexpr bool chance(Number probability) {
    return fraction<Number>() < probability;
  }

  /// -1 or 1.
  constexpr int sign() { return next32() >> 31 != 0 ? -1 : 1; }

  /// A vector of length 1, equally likely in every direction: `unit_vector<Vec3>()`. For a
  /// quaternion, this is a uniformly random rotation.
  template <Components Vector = Vec2>
  constexpr Vector unit_vector() {
    // A point in a ball has no favoured direction. Any length will do, so use all the raw bits.
    using Number = NumberOf<Vector>;
    constexpr Number radius = Number::from_raw(INT32_MAX);
    while (true) {
      Vector point;
      for (int i = 0; i < Vector::size; ++i) {
        point[i] = Number::from_raw(static_cast<std::int32_t>(next32()));
      }
      const auto square = exact_dot(point, point);
      if (square > ProductSum<Number>{} && square <= product(radius, radius)) {
        return normalize(point);
      }
    }
  }

  /// Puts anything that has `size()` and `[]` in a random order, each equally likely.
  template <class Items>
  constexpr void shuffle(Items&& items) {
    for (auto count = items.size(); count > 1; --count) {
      const auto chosen = below(count);
      if (chosen != count - 1) std::ranges::swap(items[chosen], items[count - 1]);
    }
  }

 private:
  friend Generator;
  constexpr RandomDraws() = default;

  constexpr std::uint32_t next32() { return static_cast<Generator&>(*this).next(); }

  constexpr std::uint64_t up_to(std::uint64_t most) {
    if (most < UINT32_MAX) {
      return scale(static_cast<std::uint32_t>(most + 1), [this] { return next32(); });
    }
    return most == UINT64_MAX ? next64() : scale(most + 1, [this] { return next64(); });
  }

  /// Lemire's method: the upper half of a product, drawn again in the few cases that would bias it.
  template <class Word, class Draw>
  static constexpr std::uint64_t scale(Word bound, Draw draw) {
    while (true) {
      const auto scaled = wide::multiply(draw(), bound);
      const auto rest = static_cast<Word>(scaled);
      if (rest >= bound || rest >= (Word{0} - bound) % bound) {
        return static_cast<std::uint64_t>(scaled >> int{sizeof(Word) * 8});
      }
    }
  }
};

/// O'Neill's PCG32 (XSH RR), with a period of 2^64 in each of 2^63 streams.
struct Pcg32 : RandomDraws<Pcg32> {
  std::uint64_t state = 0;
  std::uint64_t stream = 0;

  /// The generator of seed 0.
  constexpr Pcg32() : Pcg32(0) {}

  /// Seeds as the reference implementation does. Each `sequence` gives different numbers.
  explicit constexpr Pcg32(std::uint64_t seed, std::uint64_t sequence = 0) : stream(sequence) {
    next();
    state += seed;
    next();
  }

  constexpr bool operator==(const Pcg32&) const = default;

  /// 32 random bits.
  constexpr std::uint32_t next() {
    const std::uint64_t old = state;
    state = old * 6364136223846793005U + (stream << 1 | 1);
    return std::rotr(static_cast<std::uint32_t>((old >> 18 ^ old) >> 27),
                     static_cast<int>(old >> 59));
  }
};

/// Marsaglia's xorshift32 (13, 17, 5), for games that already depend on its sequence. It has a
/// period of 2^32 - 1 and never gives 0, which biases every draw by one part in 2^32.
struct Xorshift32 : RandomDraws<Xorshift32> {
  std::uint32_t state = 0;

  /// The generator of seed 0.
  constexpr Xorshift32() = default;
  explicit constexpr Xorshift32(std::uint32_t seed) : state(seed) {}

  constexpr bool operator==(const Xorshift32&) const = default;

  /// 32 random bits.
  constexpr std::uint32_t next() {
    if (state == 0) state = 2463534242;  // Zero would stay zero for ever.
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
  }
};

/// The generator to use.
using Random = Pcg32;

}  // namespace backstep
