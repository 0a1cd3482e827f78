// Errors against MPFR. Each test prints the largest that it saw, as a share of one lsb or of 2^-50
// of the result, whichever is more.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>

#include <gtest/gtest.h>
#include <mpfr.h>

#include <backstep/math.hpp>

#include "arguments.hpp"

namespace backstep {
namespace {

/// A number with 256 bits of mantissa.
class Real {
 public:
  Real() { mpfr_init2(value_, 256); }
  template <FixedPoint Number>
  Real(Number x) : Real() {
    mpfr_set_si_2exp(value_, x.raw(), -Number::fraction_bits, MPFR_RNDN);
  }
  Real(const Real& other) : Real() { mpfr_set(value_, other.value_, MPFR_RNDN); }
  Real& operator=(const Real&) = delete;
  ~Real() { mpfr_clear(value_); }

  template <class Function, class... Reals>
  static Real of(Function function, const Reals&... reals) {
    Real result;
    function(result.value_, Real{reals}.value_..., MPFR_RNDN);
    return result;
  }
  [[nodiscard]] double approximate() const { return mpfr_get_d(value_, MPFR_RNDN); }

  friend Real operator+(const Real& a, const Real& b) { return of(mpfr_add, a, b); }
  friend Real operator-(const Real& a, const Real& b) { return of(mpfr_sub, a, b); }
  friend Real operator*(const Real& a, const Real& b) { return of(mpfr_mul, a, b); }
  friend Real operator/(const Real& a, const Real& b) { return of(mpfr_div, a, b); }

 private:
  mpfr_t value_;
};

template <class Number>
class Accuracy : public testing::Test {
 protected:
  void correctly_rounded(const char* name, Number result, const Real& exact) {
    record(name, result, exact, 0.5, 0);
  }
  void within_lsb(const char* name, Number result, const Real& exact) {
    record(name, result, exact, 1, 0x1p-50);
  }
  void TearDown() override {
    for (const auto& [name, worst] : worst_) {
      std::cout << name << ": " << worst.error << '\n';
      EXPECT_LE(worst.error, worst.limit) << name << " of " << worst.arguments;
    }
  }

  BasicVec2<Number> current;

 private:
  struct Worst {
    double error = 0;
    double limit = 0;
    BasicVec2<Number> arguments;
  };

  void record(const char* name, Number result, const Real& exact, double limit, double relative) {
    if (std::isnan(exact.approximate())) return;  // Outside the domain; see behaviour_test.cpp.
    const Real fitted =
        Real::of(mpfr_min, Real::of(mpfr_max, exact, Number::lowest()), Number::highest());
    const double unit =
        std::max(Number::epsilon().to_double(), std::abs(fitted.approximate()) * relative);
    const double error = std::abs((Real{result} - fitted).approximate()) / unit;
    if (Worst& worst = worst_[name]; error >= worst.error) worst = {error, limit, current};
  }

  std::map<std::string, Worst> worst_;
};

using Formats = testing::Types<Fixed, Fixed32>;
TYPED_TEST_SUITE(Accuracy, Formats, );

TYPED_TEST(Accuracy, ArithmeticIsCorrectlyRounded) {
  TypeParam t;
  for (const auto [x, y] : arguments<TypeParam>(10'000)) {
    this->current = {x, y};
    const Real a{x};
    const Real b{y};
    const std::int32_t n = Fixed::from_raw(y.raw()).to_int() ^ static_cast<std::int16_t>(t.raw());
    this->correctly_rounded("add", x + y, a + b);
    this->correctly_rounded("subtract", x - y, a - b);
    this->correctly_rounded("multiply", x * y, a * b);
    this->correctly_rounded("divide", x / y, a / b);
    this->correctly_rounded("multiply by integer", x * n, a * Fixed{n});
    this->correctly_rounded("divide by integer", x / n, a / Fixed{n});
    this->correctly_rounded("remainder", x % y, Real::of(mpfr_fmod, a, b));
    this->correctly_rounded("sqrt", sqrt(x), Real::of(mpfr_sqrt, a));
    this->correctly_rounded("hypot", hypot(x, y), Real::of(mpfr_hypot, a, b));
    this->correctly_rounded("floor", floor(x), Real::of(mpfr_rint_floor, a));
    this->correctly_rounded("ceil", ceil(x), Real::of(mpfr_rint_ceil, a));
    this->correctly_rounded("round", round(x), Real::of(mpfr_rint_round, a));
    this->correctly_rounded("lerp", lerp(x, y, t), a + (b - a) * t);
    this->correctly_rounded("inverse_lerp", inverse_lerp(x, y, t), (Real{t} - a) / (b - a));
    t = x;
  }
}

TYPED_TEST(Accuracy, TrigonometryIsWithinOneLsb) {
  for (const auto [x, y] : arguments<TypeParam>(4'000)) {
    this->current = {x, y};
    this->within_lsb("sin", sin(x), Real::of(mpfr_sin, x));
    this->within_lsb("cos", cos(x), Real::of(mpfr_cos, x));
    this->within_lsb("tan", tan(x), Real::of(mpfr_tan, x));
    this->within_lsb("atan", atan(x), Real::of(mpfr_atan, x));
    this->within_lsb("atan2", atan2(y, x), Real::of(mpfr_atan2, y, x));
    const TypeParam unit = sign(y) - x % 1;
    this->within_lsb("asin", asin(unit), Real::of(mpfr_asin, unit));
    this->within_lsb("acos", acos(unit), Real::of(mpfr_acos, unit));
  }
}

TYPED_TEST(Accuracy, TangentHoldsNearItsPolesHoweverFarOut) {
  const Real pi = Real::of(mpfr_acos, Fixed{-1});
  for (const auto [x, y] : arguments<TypeParam>(4'000)) {
    const Real pole = pi * (Fixed{(x / 4).to_int()} + 0.5_fx);
    const TypeParam rough{pole.approximate()};
    const TypeParam angle = rough + TypeParam{(pole - rough).approximate()} + y % 1;
    this->current = {angle, {}};
    this->within_lsb("tan", tan(angle), Real::of(mpfr_tan, angle));
  }
}

TYPED_TEST(Accuracy, PowersAndLogarithmsAreWithinOneLsb) {
  for (const auto [x, y] : arguments<TypeParam>(3'000)) {
    this->current = {x, y};
    const TypeParam moderate = x % TypeParam::fraction_bits;
    for (const TypeParam exponent : {x, moderate}) {
      this->within_lsb("exp", exp(exponent), Real::of(mpfr_exp, exponent));
      this->within_lsb("exp2", exp2(exponent), Real::of(mpfr_exp2, exponent));
    }
    if (x <= 0) continue;
    this->within_lsb("log", log(x), Real::of(mpfr_log, x));
    this->within_lsb("log2", log2(x), Real::of(mpfr_log2, x));
    this->within_lsb("pow", pow(x, y), Real::of(mpfr_pow, x, y));
    // Most pairs overflow or vanish, so also aim at results within the range.
    for (const TypeParam base : {x, x + 1, TypeParam{1} - x % 1}) {
      const TypeParam aimed = y % TypeParam::fraction_bits / log2(base);
      this->within_lsb("pow", pow(base, aimed), Real::of(mpfr_pow, base, aimed));
      const int whole = aimed.to_int();
      this->within_lsb("whole pow", pow(-base, whole), Real::of(mpfr_pow, -base, Fixed{whole}));
    }
  }
}

TYPED_TEST(Accuracy, VectorsAreRightWheneverTheResultFits) {
  using Vector = BasicVec3<TypeParam>;
  Vector a;
  Vector b;
  const auto real_dot = [](Vector u, Vector v) {
    return Real{u.x} * v.x + Real{u.y} * v.y + Real{u.z} * v.z;
  };
  for (const auto [x, y] : arguments<TypeParam>(4'000)) {
    this->current = {x, y};
    a = {x, a.x, a.y};
    b = {y, b.x, b.y};
    const Real size = Real::of(mpfr_sqrt, real_dot(a, a));
    const Real apart = real_dot(a, a) + real_dot(b, b) - real_dot(a, b) * Fixed{2};
    this->correctly_rounded("dot", dot(a, b), real_dot(a, b));
    this->correctly_rounded("cross", cross(a, b).y, Real{a.z} * b.x - Real{a.x} * b.z);
    this->correctly_rounded("length", length(a), size);
    this->correctly_rounded("distance", distance(a, b), Real::of(mpfr_sqrt, apart));
    this->within_lsb("normalize", normalize(a).x, Real{a.x} / size);
    const BasicVec2<TypeParam> flat{a.x / 64, a.y / 64};
    this->within_lsb("rotate", rotate(flat, y).x,
                     Real::of(mpfr_cos, y) * flat.x - Real::of(mpfr_sin, y) * flat.y);
  }
}

}  // namespace
}  // namespace backstep
