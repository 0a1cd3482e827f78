#pragma once

// Five projectiles, each with a flight model of its own, fly for two seconds in a crosswind that
// the players set. It shows real physics without a float. The coefficients are plausible, but
// describe no real projectile.
//
// Units are metres, seconds and radians. x is downrange, y is up, and z is to the right.

#include <array>
#include <cstdint>

#include <backstep/game.hpp>

namespace ballistics {

using namespace backstep::literals;
using backstep::Fixed;
using backstep::Quat;
using backstep::Vec3;

inline constexpr std::uint32_t tick_rate = 200;
inline constexpr std::uint32_t flight_ticks = 400;
inline constexpr std::int8_t strongest_wind = 20;
inline constexpr Vec3 gravity{0, -9.80665_fx, 0};

struct Motion {
  Vec3 position;
  Vec3 velocity;
  BACKSTEP_FIELDS(position, velocity);
};

/// Drag from a table by Mach number, in air that thins with height.
struct Bullet {
  static constexpr Fixed speed_of_sound = 340.3_fx;
  static constexpr Fixed scale_height = 8500;
  static constexpr Fixed drag_at_sea_level = 0.0031_fx;  ///< Density * area / (2 * mass).
  static constexpr Fixed mach_step = 0.25_fx;
  static constexpr std::array drag_coefficients{0.12_fx, 0.12_fx, 0.12_fx, 0.13_fx, 0.38_fx,
                                                0.38_fx, 0.34_fx, 0.32_fx, 0.30_fx, 0.28_fx,
                                                0.27_fx, 0.25_fx, 0.24_fx};
  Motion motion;
  BACKSTEP_FIELDS(motion);
};

/// Drag in proportion to speed, which has a closed form for as long as the wind holds.
struct Ball {
  static constexpr Fixed drag = 0.4_fx;

  Motion motion;
  Motion at_last_gust;
  std::uint32_t ticks_since_gust = 0;
  BACKSTEP_FIELDS(motion, at_last_gust, ticks_since_gust);
};

/// A rigid body that spins about its unstable middle axis, and so flips over.
struct Brick {
  static constexpr Vec3 inertia{1, 2, 2.5_fx};
  static constexpr Vec3 drag{0.004_fx, 0.006_fx, 0.012_fx};  ///< Along each of its own axes.

  Motion motion;
  Quat orientation;
  Vec3 spin;  ///< About its own axes.
  BACKSTEP_FIELDS(motion, orientation, spin);
};

/// Drifts to the right by its spin, and is deflected by the turning of the Earth.
struct Shell {
  static constexpr Fixed drag = 0.00006_fx;
  static constexpr Fixed muzzle_speed = 680;
  static constexpr Fixed drift = 0.02_fx;         ///< At the muzzle, as a share of gravity.
  static constexpr Fixed spin_exponent = 0.3_fx;  ///< Its spin falls with this power of its speed.
  static constexpr Fixed earth_spin = 0.00007292_fx;
  static constexpr Fixed latitude = 0.9_fx;
  static constexpr Fixed azimuth = 1.2_fx;  ///< Of downrange, clockwise from north.

  Motion motion;
  BACKSTEP_FIELDS(motion);
};

/// Its fletching swings it into the airflow, and it drags more while it is askew.
struct Arrow {
  static constexpr Fixed drag = 0.002_fx;
  static constexpr Fixed broadside_drag = 0.08_fx;
  static constexpr Fixed stiffness = 0.12_fx;
  static constexpr Fixed damping = 3;

  Motion motion;
  Vec3 axis;
  Vec3 swing;  ///< Its angular velocity.
  BACKSTEP_FIELDS(motion, axis, swing);
};

struct Ballistics {
  static constexpr backstep::GameInfo info{
      .name = "ballistics", .version = 1, .tick_rate = tick_rate, .max_players = 4};

  struct Input {
    std::int8_t wind = 0;  ///< To the right, up to `strongest_wind`. The players' winds add up.
    BACKSTEP_FIELDS(wind);
  };

  struct State {
    std::uint32_t ticks_flown = 0;
    Vec3 wind;
    Bullet bullet;
    Ball ball;
    Brick brick;
    Shell shell;
    Arrow arrow;
    BACKSTEP_FIELDS(ticks_flown, wind, bullet, ball, brick, shell, arrow);
  };

  /// Where each one is at the end.
  struct Result {
    Vec3 bullet, ball, brick, shell, arrow;
    BACKSTEP_FIELDS(bullet, ball, brick, shell, arrow);
  };

  static void start(State& state, const backstep::Setup& setup);
  static void step(State& state, backstep::Frame<Ballistics>& frame);
  static void check(Input& input);
};

}  // namespace ballistics
