#include "ballistics.hpp"

#include <algorithm>

namespace ballistics {
namespace {

// 1 / 200 has no exact binary form, so times are divided by the rate, not multiplied by a step.
constexpr Fixed rate = tick_rate;

Motion launch(Fixed speed, Fixed elevation) {
  const auto [up, forward] = sin_cos(elevation);
  return {.position = {0, 2, 0}, .velocity = Vec3{forward, up, 0} * speed};
}

/// One tick of the midpoint method, under gravity and `acceleration(motion)`.
void integrate(Motion& motion, auto acceleration) {
  const Motion middle{motion.position + motion.velocity / (2 * rate),
                      motion.velocity + (gravity + acceleration(motion)) / (2 * rate)};
  motion.position += middle.velocity / rate;
  motion.velocity += (gravity + acceleration(middle)) / rate;
}

Vec3 quadratic_drag(Vec3 airspeed, Fixed factor) { return -airspeed * (length(airspeed) * factor); }

Vec3 scale(Vec3 a, Vec3 factors) { return {a.x * factors.x, a.y * factors.y, a.z * factors.z}; }

Fixed drag_coefficient(Fixed mach) {
  constexpr auto& table = Bullet::drag_coefficients;
  const Fixed place = mach / Bullet::mach_step;
  const auto row = static_cast<std::size_t>(place.to_int());
  return row + 1 < table.size() ? lerp(table[row], table[row + 1], fraction(place)) : table.back();
}

void fly(Bullet& bullet, Vec3 wind) {
  integrate(bullet.motion, [&](const Motion& motion) {
    const Vec3 airspeed = motion.velocity - wind;
    const Fixed thinning = exp(-motion.position.y / Bullet::scale_height);
    const Fixed coefficient = drag_coefficient(length(airspeed) / Bullet::speed_of_sound);
    return quadratic_drag(airspeed, Bullet::drag_at_sea_level * thinning * coefficient);
  });
}

void fly(Ball& ball, Vec3 wind) {
  const Fixed time = Fixed::from_fraction(++ball.ticks_since_gust, tick_rate);
  const Vec3 terminal = wind + gravity / Ball::drag;
  const Vec3 excess = ball.at_last_gust.velocity - terminal;
  const Fixed left = exp(-Ball::drag * time);
  ball.motion = {ball.at_last_gust.position + terminal * time + excess * ((1 - left) / Ball::drag),
                 terminal + excess * left};
}

void fly(Brick& brick, Vec3 wind) {
  integrate(brick.motion, [&](const Motion& motion) {
    const Vec3 airspeed = rotate(motion.velocity - wind, conjugate(brick.orientation));
    return rotate(scale(quadratic_drag(airspeed, 1), Brick::drag), brick.orientation);
  });
  // Euler's equations, without a torque.
  const auto spin_change = [](Vec3 spin) {
    const Vec3 change = cross(scale(spin, Brick::inertia), spin);
    return Vec3{change.x / Brick::inertia.x, change.y / Brick::inertia.y,
                change.z / Brick::inertia.z};
  };
  const Vec3 middle = brick.spin + spin_change(brick.spin) / (2 * rate);
  brick.orientation = normalize(brick.orientation * rotation_about(middle, length(middle) / rate));
  brick.spin += spin_change(middle) / rate;
}

void fly(Shell& shell, Vec3 wind) {
  constexpr Vec3 pole{cos(Shell::latitude) * cos(Shell::azimuth), sin(Shell::latitude),
                      -cos(Shell::latitude) * sin(Shell::azimuth)};
  integrate(shell.motion, [&](const Motion& motion) {
    const Vec3 airspeed = motion.velocity - wind;
    const Fixed spin = pow(length(airspeed) / Shell::muzzle_speed, Shell::spin_exponent);
    const Vec3 drift = cross(gravity, normalize(airspeed)) * (Shell::drift * spin);
    const Vec3 coriolis = cross(motion.velocity, pole) * (2 * Shell::earth_spin);
    return quadratic_drag(airspeed, Shell::drag) + drift + coriolis;
  });
}

void fly(Arrow& arrow, Vec3 wind) {
  const Vec3 airspeed = arrow.motion.velocity - wind;
  const Fixed askew = pow(sin(angle(arrow.axis, airspeed)), 2);
  integrate(arrow.motion, [&](const Motion& motion) {
    return quadratic_drag(motion.velocity - wind, Arrow::drag + Arrow::broadside_drag * askew);
  });
  const Vec3 restoring = cross(arrow.axis, airspeed) * (length(airspeed) * Arrow::stiffness);
  arrow.swing += (restoring - arrow.swing * Arrow::damping) / rate;
  arrow.axis =
      normalize(rotate(arrow.axis, rotation_about(arrow.swing, length(arrow.swing) / rate)));
}

}  // namespace

void Ballistics::start(State& state, const backstep::Setup& /*setup*/) {
  state.bullet = {launch(850, 0.02_fx)};
  state.ball = {.motion = launch(35, 0.7_fx), .at_last_gust = launch(35, 0.7_fx)};
  state.brick = {.motion = launch(18, 0.9_fx), .spin = {0.3_fx, 12, 0.2_fx}};
  state.shell = {launch(Shell::muzzle_speed, 0.6_fx)};
  state.arrow = {.motion = launch(60, 0.25_fx), .axis = normalize(Vec3{1, 0.3_fx, 0.08_fx})};
}

void Ballistics::step(State& state, backstep::Frame<Ballistics>& frame) {
  Vec3 wind;
  for (const backstep::Seat seat : frame.seats()) wind.z += frame.input(seat).wind;
  if (wind != state.wind) state.ball = {state.ball.motion, state.ball.motion};
  state.wind = wind;

  fly(state.bullet, wind);
  fly(state.ball, wind);
  fly(state.brick, wind);
  fly(state.shell, wind);
  fly(state.arrow, wind);

  if (++state.ticks_flown < flight_ticks) return;
  frame.finish({state.bullet.motion.position, state.ball.motion.position,
                state.brick.motion.position, state.shell.motion.position,
                state.arrow.motion.position});
}

void Ballistics::check(Input& input) {
  input.wind = std::clamp<std::int8_t>(input.wind, -strongest_wind, strongest_wind);
}

}  // namespace ballistics
