// What the pinned digests cannot show: that a mismatch is found, and that the pinned flights of the
// ballistics example are right.

#include <cmath>
#include <filesystem>
#include <functional>

#include <gtest/gtest.h>

#include "ballistics/ballistics.hpp"
#include "tests/golden/trace.hpp"
#include "tests/support/stage.hpp"

namespace backstep::golden {
namespace {

using namespace ballistics;

/// Two objects, of which the second is one off on `bad_tick` alone.
Trace small_trace(int ticks, int bad_tick = -1) {
  Trace trace;
  for (int tick = 0; tick < ticks; ++tick) {
    trace.note("the ", "first one", tick);
    trace.note("the ", "second one", tick == bad_tick ? 1 : 0);
    trace.end_tick();
  }
  return trace;
}

TEST(Trace, AMismatchNamesItsTickAndObjectAlsoThroughAFile) {
  const std::string path = testing::TempDir() + "trace-" + std::to_string(getpid());
  ASSERT_TRUE(small_trace(50).save(path));
  const std::optional<Trace> pinned = Trace::load(path);
  std::filesystem::resize_file(path, 200);
  EXPECT_FALSE(Trace::load(path));
  std::filesystem::remove(path);
  EXPECT_FALSE(Trace::load(path));

  ASSERT_TRUE(pinned);
  EXPECT_EQ(small_trace(50).differences_from(*pinned), "");
  EXPECT_EQ(small_trace(50, 37).differences_from(*pinned),
            "  first on tick 37\n  in the second one\n");
  EXPECT_TRUE(small_trace(49).differences_from(*pinned).starts_with("  first on tick 49\n"));
  EXPECT_NE(Trace{}.differences_from(*pinned), "");
}

// The flights again, in double precision and with none of Backstep's maths.

struct Real3 {
  double x = 0, y = 0, z = 0;

  Real3 operator+(Real3 b) const { return {x + b.x, y + b.y, z + b.z}; }
  Real3 operator-(Real3 b) const { return {x - b.x, y - b.y, z - b.z}; }
  Real3 operator*(double b) const { return {x * b, y * b, z * b}; }
  Real3 operator*(Real3 b) const { return {x * b.x, y * b.y, z * b.z}; }
  Real3 operator/(Real3 b) const { return {x / b.x, y / b.y, z / b.z}; }
  [[nodiscard]] double dot(Real3 b) const { return x * b.x + y * b.y + z * b.z; }
  [[nodiscard]] Real3 cross(Real3 b) const {
    return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x};
  }
  [[nodiscard]] double length() const { return std::sqrt(dot(*this)); }
  [[nodiscard]] Real3 unit() const { return *this * (1 / length()); }

  /// Rodrigues' formula. The length of `turn` is the angle.
  [[nodiscard]] Real3 turned(Real3 turn) const {
    const Real3 axis = turn.unit();
    const double cosine = std::cos(turn.length());
    return *this * cosine + axis.cross(*this) * std::sin(turn.length()) +
           axis * (axis.dot(*this) * (1 - cosine));
  }
};

double real(Fixed x) { return x.to_double(); }
Real3 real(Vec3 a) { return {real(a.x), real(a.y), real(a.z)}; }

constexpr double dt = 1.0 / tick_rate;

class Flight : public testing::Test, public Stage<Ballistics> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(start(0));
    join(0);
  }

  /// Calls `advance` beside each step of the game, and holds `motion` to its results.
  void compare(const Motion& motion, double tolerance, const std::function<void()>& advance) {
    position = real(motion.position);
    velocity = real(motion.velocity);
    double worst = 0;
    while (!result) {
      inputs[0].wind = static_cast<std::int8_t>(tick().number / 100 * 5 - 6);
      wind.z = inputs[0].wind;
      step();
      advance();
      ASSERT_LE((real(motion.position) - position).length(), tolerance) << tick().number;
      ASSERT_LE((real(motion.velocity) - velocity).length(), tolerance) << tick().number;
      worst = std::max(worst, (real(motion.position) - position).length());
    }
    EXPECT_EQ(tick(), Tick{flight_ticks});
    std::printf("%.2g m off at most, in a flight of %.0f m\n", worst, position.length());
  }

  void integrate(const std::function<Real3(Real3 place, Real3 airspeed)>& acceleration) {
    const Real3 middle =
        velocity + (real(gravity) + acceleration(position, velocity - wind)) * (dt / 2);
    const Real3 change =
        real(gravity) + acceleration(position + velocity * (dt / 2), middle - wind);
    position = position + middle * dt;
    velocity = velocity + change * dt;
  }

  Real3 position, velocity, wind;
};

TEST_F(Flight, TheBulletFollowsItsDragTable) {
  compare(state.bullet.motion, 1e-5, [&] {
    integrate([](Real3 place, Real3 air) {
      const double row = air.length() / real(Bullet::speed_of_sound) / real(Bullet::mach_step);
      const auto below = static_cast<std::size_t>(row);
      const double coefficient =
          std::lerp(real(Bullet::drag_coefficients.at(below)),
                    real(Bullet::drag_coefficients.at(below + 1)), row - std::floor(row));
      const double thinning = std::exp(-place.y / real(Bullet::scale_height));
      return air * -(air.length() * real(Bullet::drag_at_sea_level) * thinning * coefficient);
    });
  });
}

// Integrating checks the closed form as well. The tolerance is that of the integration.
TEST_F(Flight, TheBallsClosedFormSolvesItsEquation) {
  compare(state.ball.motion, 1e-4,
          [&] { integrate([](Real3, Real3 air) { return air * -real(Ball::drag); }); });
}

TEST_F(Flight, TheBrickFlipsAndKeepsItsAngularMomentum) {
  const Real3 inertia = real(Brick::inertia);
  Real3 spin = real(state.brick.spin);
  const Real3 momentum = spin * inertia;
  std::array<Real3, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const auto to_world = [&](Real3 a) { return axes[0] * a.x + axes[1] * a.y + axes[2] * a.z; };
  double least_spin = spin.y;
  compare(state.brick.motion, 1e-6, [&] {
    integrate([&](Real3, Real3 air) {
      const Real3 own{air.dot(axes[0]), air.dot(axes[1]), air.dot(axes[2])};
      return to_world(own * real(Brick::drag) * -air.length());
    });
    const Real3 middle = spin + (spin * inertia).cross(spin) / inertia * (dt / 2);
    const Real3 turn = to_world(middle) * dt;
    for (Real3& axis : axes) axis = axis.turned(turn);
    spin = spin + (middle * inertia).cross(middle) / inertia * dt;
    least_spin = std::min(least_spin, spin.y);
  });
  EXPECT_LE((real(rotate(Vec3{1, 0, 0}, state.brick.orientation)) - axes[0]).length(), 1e-5);
  EXPECT_LE((to_world(spin * inertia) - momentum).length(), momentum.length() / 1000);
  EXPECT_LT(least_spin, -11);
}

TEST_F(Flight, TheShellDriftsAndFeelsTheEarthTurn) {
  const double latitude = real(Shell::latitude);
  const Real3 north{std::cos(real(Shell::azimuth)), 0, -std::sin(real(Shell::azimuth))};
  const Real3 earth =
      (north * std::cos(latitude) + Real3{0, std::sin(latitude), 0}) * real(Shell::earth_spin);
  compare(state.shell.motion, 1e-6, [&] {
    integrate([&](Real3, Real3 air) {
      const double spin =
          std::pow(air.length() / real(Shell::muzzle_speed), real(Shell::spin_exponent));
      return air * -(air.length() * real(Shell::drag)) +
             real(gravity).cross(air.unit()) * (real(Shell::drift) * spin) -
             earth.cross(air + wind) * 2;
    });
  });
  EXPECT_GT(state.shell.motion.position.z, 0.2_fx) << "to the right, against the first wind";
}

TEST_F(Flight, TheArrowSwingsIntoTheAirflow) {
  Real3 axis = real(state.arrow.axis);
  Real3 swing;
  compare(state.arrow.motion, 1e-6, [&] {
    const Real3 airflow = velocity - wind;
    const double askew = 1 - std::pow(axis.dot(airflow.unit()), 2);
    integrate([&](Real3, Real3 air) {
      return air * -(air.length() * (real(Arrow::drag) + real(Arrow::broadside_drag) * askew));
    });
    const Real3 restoring = axis.cross(airflow) * (airflow.length() * real(Arrow::stiffness));
    swing = swing + (restoring - swing * real(Arrow::damping)) * dt;
    axis = axis.turned(swing * dt);
  });
  EXPECT_LE((real(state.arrow.axis) - axis).length(), 1e-6);
  EXPECT_GT(axis.dot((velocity - wind).unit()), 0.99);
}

}  // namespace
}  // namespace backstep::golden
