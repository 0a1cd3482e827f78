#include <algorithm>
#include <array>
#include <cfenv>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <type_traits>

#include <gtest/gtest.h>

#include <backstep/math.hpp>

#include "arguments.hpp"

namespace backstep {
namespace {

// Every kind of function runs in a constant expression.
static_assert(1.5_fx * 2 == 3 && 1'000.25_fx32 == Fixed32::from_fraction(4001, 4));
static_assert(sqrt(2.25_fx) == 1.5_fx && 3_fx / 4_fx == 0.75_fx && pow(3_fx, 19) == 1162261467);
static_assert(sin(Fixed::half_pi()) == 1 && acos(-1_fx32) == Fixed32::pi() && exp(0_fx) == 1);
static_assert(log2(1024_fx) == 10 && pow(9_fx, 0.5_fx) == 3 && tan(atan(1_fx32)) == 1);
static_assert(rotate(Vec2{1, 0}, Fixed::half_pi()) == Vec2{0, 1});

// Floats cross only when asked to, and so do the formats.
static_assert(!std::is_convertible_v<double, Fixed> && !std::is_convertible_v<Fixed, double>);
static_assert(!std::is_convertible_v<Fixed, Fixed32> && !std::is_convertible_v<Fixed32, Fixed>);
static_assert(std::has_unique_object_representations_v<Quat> &&
              std::has_unique_object_representations_v<Pcg32> &&
              std::has_unique_object_representations_v<Xorshift32>);

template <class Number>
class Numbers : public testing::Test {};
using Formats = testing::Types<Fixed, Fixed32>;
TYPED_TEST_SUITE(Numbers, Formats, );

TYPED_TEST(Numbers, EdgesAreDefined) {
  using N = TypeParam;
  const N zero;
  const N top = N::highest();
  const N bottom = N::lowest();
  const N nan{std::numeric_limits<double>::quiet_NaN()};
  const N cases[][2] = {{atan2(zero, zero), zero},
                        {zero / zero, zero},
                        {N{1} / zero, top},
                        {N{-1} / zero, bottom},
                        {-bottom, top},
                        {abs(bottom), top},
                        {bottom % -N::epsilon(), zero},
                        {top % zero, zero},
                        {sqrt(N{-4}), zero},
                        {asin(N{7}), N::half_pi()},
                        {acos(bottom), N::pi()},
                        {log(zero), log(N::epsilon())},
                        {log(bottom), log(N::epsilon())},
                        {pow(zero, zero), 1},
                        {pow(zero, -1), top},
                        {pow(N{-2}, N{0.5}), zero},
                        {pow(N{-2}, INT64_MAX), bottom},
                        {N{INT64_MIN}, bottom},
                        {N{UINT64_MAX}, top},
                        {N{1e300}, top},
                        {nan, zero},
                        {N{bottom.to_int()}, bottom},
                        {N{top.to_int()}, floor(top)},
                        {N{bottom.to_double()}, bottom},
                        {N{top.to_double()}, top},
                        {wrapping_add(top, N::epsilon()), bottom},
                        {wrapping_subtract(bottom, N::epsilon()), top},
                        {wrapping_multiply(bottom, 2), zero},
                        {mod(N{-1}, 360), 359},
                        {mod(N{1}, -360), -359},
                        {fraction(N{-0.25}), N{0.75}},
                        {approach(bottom, top, 1), bottom + 1},
                        {approach(N{1}, 0, 5), zero},
                        {clamp(N{5}, -1, 1), 1},
                        {sign(bottom), -1},
                        {N::epsilon() * N{-0.5}, -N::epsilon()}};
  for (int row = 0; const auto& [result, expected] : cases) EXPECT_EQ(result, expected) << row++;
}

TYPED_TEST(Numbers, MirroredArgumentsGiveMirroredResults) {
  for (const auto [x, y] : arguments<TypeParam>(3'000)) {
    if (x == TypeParam::lowest() || abs(x * y) == TypeParam::highest()) continue;
    ASSERT_EQ(-x * y, -(x * y));
    ASSERT_EQ(sin(-x), -sin(x));
    ASSERT_EQ(cos(-x), sin_cos(x).cos);
    ASSERT_EQ(asin(-x), -asin(x));
  }
}

TYPED_TEST(Numbers, TextRoundTrips) {
  for (const auto [x, y] : arguments<TypeParam>(3'000))
    ASSERT_EQ(parse<TypeParam>(to_string(x)), x);
  EXPECT_EQ(to_string(BasicVec2<TypeParam>{TypeParam{-0.05}, 2}), "(-0.05, 2)");
  EXPECT_EQ(parse<TypeParam>("+125e-3"), TypeParam{0.125});
  EXPECT_EQ(parse<TypeParam>("7e-99999999999999999999999"), TypeParam{});
  for (const char* bad :
       {"", "-", ".", "1e", "1.2.3", " 1", "1 ", "0x1", "--1", "2147483648", "1e99"}) {
    EXPECT_FALSE(parse<TypeParam>(bad)) << bad;
  }
}

TEST(Numbers16, ParsingLooksAtEveryDigit) {
  EXPECT_EQ(parse<Fixed32>("0.00000762939453125"), Fixed32::epsilon());
  EXPECT_EQ(parse<Fixed32>("0.00000762939453124999999999999999999"), Fixed32{});
}

TEST(Numbers16, ConvertToAndFromTheWiderFormat) {
  EXPECT_EQ(Fixed{Fixed32::lowest()}, -32768);
  EXPECT_EQ(Fixed32{Fixed::lowest()}, Fixed32::lowest());
  EXPECT_EQ(Fixed32{0.00001_fx}, Fixed32::epsilon());
  EXPECT_EQ(Fixed32::from_fraction(3'000'000, -2'000'000), -1.5_fx32);
}

TEST(Numbers16, VectorsOutgrowTheirTerms) {
  EXPECT_EQ(length(Vec2x32{20000, 20000}), 28284.271247_fx32);
  EXPECT_EQ(dot(Vec2x32{300, 200}, {300, -400}), 10000);
  EXPECT_EQ(normalize(Vec2x32{3, 4} * Fixed32::epsilon()), (Vec2x32{0.6_fx32, 0.8_fx32}));
  EXPECT_EQ(normalize(Vec2x32{}), Vec2x32{});
  EXPECT_TRUE(within(Vec2x32{-9000, -12000}, {9000, 12000}, 30000));
  EXPECT_FALSE(within(Vec2x32{-9000, -12000}, {9000, 12000}, 30000 - Fixed32::epsilon()));
  EXPECT_FALSE(within(Vec2x32{-32768, -32768}, {32767, 32767}, Fixed32::highest()));
}

TEST(Vectors, CrossToFloatsByName) {
  struct Floats {
    float w, x, y, z;
  };
  const auto floats = vector_cast<Floats>(Quat{1, 2, 3, 0.5_fx});
  EXPECT_EQ(floats.w, 0.5F);
  EXPECT_EQ(vector_cast<Quat>(floats), (Quat{1, 2, 3, 0.5_fx}));
}

TYPED_TEST(Numbers, RotationsAgreeWithEachOther) {
  using Vector = BasicVec3<TypeParam>;
  const TypeParam slack = TypeParam::epsilon() * 8;
  Random random{2};
  EXPECT_EQ(angle(BasicVec2<TypeParam>{0, 9}, {1, 0}), -TypeParam::half_pi());
  for (int i = 0; i < 500; ++i) {
    const auto a = random.unit_vector<Vector>();
    const auto b = random.unit_vector<Vector>();
    const auto q = random.unit_vector<BasicQuat<TypeParam>>();
    const auto turn = rotation_between(a, b);
    const auto t = random.fraction<TypeParam>();
    for (const Vector to : {b, a, -a}) {
      ASSERT_LE(distance(rotate(a, rotation_between(a, to)), to), slack);
    }
    ASSERT_LE(distance(rotate(a, q * turn), rotate(b, q)), slack);
    ASSERT_LE(distance(rotate(b, conjugate(turn)), a), slack);
    ASSERT_LE(distance(slerp(q, -(q * turn), t),
                       q * rotation_about(Vector{turn.x, turn.y, turn.z}, angle(a, b) * t)),
              slack);
  }
}

TEST(Wide, SquareRootsIgnoreTheRoundingModeAndABadEstimate) {
  Random random{3};
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    for (int i = 0; i < 3'000; ++i) {
      const std::uint64_t root = (random.next64() >> (2 + i % 62)) + 1;
      const wide::UInt128 last = wide::multiply(root, root + 1);  // The last that rounds down.
      EXPECT_EQ(wide::square_root(last), root);
      EXPECT_EQ(wide::square_root(last + 1), root + 1);
      EXPECT_EQ(wide::square_root(last, static_cast<double>(i)), root);
    }
  }
}

TEST(Generators, GiveThePublishedSequences) {
  Pcg32 pcg{42, 54};
  for (const std::uint32_t next : {0xa15c02b7U, 0x7b47f409U, 0xba1d3330U})
    EXPECT_EQ(pcg.next(), next);
  Xorshift32 xorshift{1337};
  for (const std::uint32_t next : {339970090U, 3449400233U, 3849456703U})
    EXPECT_EQ(xorshift.next(), next);
}

template <class Generator>
class Draws : public testing::Test {
 protected:
  /// Expects `outcomes` different results, each within 10% of its share: over four deviations.
  template <class Draw>
  static void expect_uniform(int outcomes, Draw draw) {
    std::map<std::int64_t, int> counts;
    for (int i = 0; i < outcomes * 2'000; ++i) ++counts[static_cast<std::int64_t>(draw())];
    EXPECT_EQ(std::ssize(counts), outcomes);
    for (const auto& [outcome, count] : counts) EXPECT_NEAR(count, 2'000, 200) << outcome;
  }
};
using GeneratorTypes = testing::Types<Pcg32, Xorshift32>;
TYPED_TEST_SUITE(Draws, GeneratorTypes, );

TYPED_TEST(Draws, AreUniformEvenFromAZeroedState) {
  TypeParam random;
  random.state = 0;
  // Scaling without rejection would make one of these three remainders twice as likely.
  this->expect_uniform(3, [&] { return random.below(3U << 30) % 3; });
  this->expect_uniform(3, [&] { return random.below(std::uint64_t{3} << 62) % 3; });
  this->expect_uniform(7, [&] { return random.between(-3, 3); });
  this->expect_uniform(
      4, [&] { return random.between(Fixed::lowest(), Fixed::highest()).raw() >> 62; });
  this->expect_uniform(2, [&] { return random.sign(); });
  this->expect_uniform(2, [&] { return random.chance(0.5_fx32); });
  this->expect_uniform(8,
                       [&] { return floor(random.template unit_vector<Vec3>().z * 4).to_int(); });
  this->expect_uniform(6, [&] {
    std::array items{1, 2, 3};
    random.shuffle(items);
    return items[0] * 10 + items[1];
  });
  EXPECT_EQ(random.below(0), 0);
  EXPECT_EQ(random.between(5, 4), 5);
}

TYPED_TEST(Draws, RollBackWithACopyAndIgnoreTheWidthOfTypes) {
  TypeParam random{7};
  TypeParam copy = random;
  EXPECT_EQ(random.below(std::int16_t{1000}), copy.below(std::int64_t{1000}));
  EXPECT_TRUE(random == copy);
}

TEST(Fnv, GivesThePublishedHashesOfLittleEndianBytes) {
  EXPECT_EQ(Fnv32{}.hex(), "811c9dc5");
  EXPECT_EQ(Fnv32{}.add("a").hex(), "e40c292c");
  EXPECT_EQ(Fnv32{}.add("foobar").hex(), "bf9cf968");
  EXPECT_EQ(Fnv64{}.add("a").hex(), "af63dc4c8601ec8c");
  EXPECT_EQ(Fnv64{}.add(Fixed32::from_raw(0x626f6f66)).add(std::int16_t{0x7261}).hex(),
            "85944171f73967e8");
  EXPECT_EQ(Fnv64{}.add(Vec2{1, 2}).value(), Fnv64{}.add(1_fx).add(2_fx).value());
}

}  // namespace
}  // namespace backstep
