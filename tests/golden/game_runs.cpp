#include <backstep/geometry.hpp>

#include "arena/arena.hpp"
#include "ballistics/ballistics.hpp"
#include "tests/golden/runs.hpp"
#include "tests/support/stage.hpp"

namespace backstep::golden {
namespace {

struct Particle {
  static constexpr Fixed radius = 0.4_fx;

  Vec3 position;
  Vec3 velocity;
  BACKSTEP_FIELDS(position, velocity);

  [[nodiscard]] Sphere<Vec3> body() const { return {position, radius}; }
};

void fall_and_bounce(Particle& particle) {
  constexpr Fixed wall = 3;
  particle.velocity.y -= 9.81_fx / 60;
  particle.position += particle.velocity / Fixed{60};
  for (int axis = 0; axis < Vec3::size; ++axis) {
    Fixed& place = particle.position[axis];
    if (abs(place) <= wall) continue;
    place = sign(place) * 2 * wall - place;
    particle.velocity[axis] *= -0.95_fx;
  }
}

void collide(Particle& a, Particle& b) {
  if (!overlap(a.body(), b.body())) return;
  const Vec3 normal = normalize(b.position - a.position);
  const Vec3 exchanged = normal * max(dot(a.velocity - b.velocity, normal), 0);
  a.velocity -= exchanged;
  b.velocity += exchanged;
}

constexpr std::uint8_t arena_seats = 12;

/// Now and then runs for a pad, and aims at the next seat. This is not the game's bot, which is
/// free to change.
void script_arena_seat(Stage<arena::Arena>& stage, std::uint8_t seat, Random& random) {
  const auto& self = stage.state.fighters[seat];
  const auto& rival = stage.state.fighters[(seat + 1) % arena_seats];
  if (!self || !rival || random.below(12) != 0) return;
  const auto& pads = arena::level::pads;
  const arena::Vec goal = pads[(seat + stage.tick().number / 300) % pads.size()];
  stage.inputs[seat] = {
      .move = arena::Stick::toward(goal - self->position + random.unit_vector<arena::Vec>()),
      .aim = arena::Stick::toward(rival->position - self->position),
      .fire = random.below(5) != 0,
      .dash = random.below(6) == 0};
}

}  // namespace

Trace run_particles() {
  Random random(3);
  std::array<Particle, 64> particles;
  for (Particle& particle : particles) {
    particle.position = random.unit_vector<Vec3>();
    particle.position *= random.between(0.5_fx, 3);
    particle.velocity = random.unit_vector<Vec3>() * Fixed{6};
  }
  Trace trace;
  BroadPhase<Vec3> phase;
  for (int tick = 0; tick <= 600; ++tick) {
    phase.clear();
    for (std::uint32_t id = 0; id < particles.size(); ++id) {
      trace.note("particle ", std::to_string(id), particles[id]);
      fall_and_bounce(particles[id]);
      phase.add(id, bounds(particles[id].body()));
    }
    for (const IdPair pair : phase.pairs()) collide(particles[pair.first], particles[pair.second]);
    trace.end_tick();
  }
  return trace;
}

Trace run_ballistics() {
  Trace trace;
  Stage<ballistics::Ballistics> stage;
  if (!stage.start(4)) return trace;
  stage.join(0);
  while (true) {
    trace.note("", "bullet", stage.state.bullet);
    trace.note("", "ball", stage.state.ball);
    trace.note("", "brick", stage.state.brick);
    trace.note("", "shell", stage.state.shell);
    trace.note("", "arrow", stage.state.arrow);
    trace.end_tick();
    if (stage.result) return trace;
    stage.inputs[0].wind = static_cast<std::int8_t>(stage.tick().number / 100 * 5 - 6);
    stage.step();
  }
}

Trace run_arena() {
  Trace trace;
  Stage<arena::Arena> stage;
  if (!stage.start(5, "seconds=20")) return trace;
  Random random(6);
  for (std::uint8_t seat = 1; seat < arena_seats; ++seat) stage.join(seat);
  // The name is too long, and has bytes that a signed `char` makes negative.
  stage.join(0, "Zo\xc3\xab the Bold\xe2\x80\xa6\xe2\x80\xa6");
  while (true) {
    for (std::uint8_t seat = 0; seat < arena_seats; ++seat) {
      trace.note("fighter ", std::to_string(seat), stage.state.fighters[seat]);
    }
    trace.note("", "shots", stage.state.shots);
    trace.note("", "pads", stage.state.pads);
    trace.note("", "result", stage.result);
    trace.note("", "state hash", state_hash(serialize(stage.state)));
    Buffer events;
    for (const auto& event : std::exchange(stage.events, {})) {
      for (const std::uint8_t byte : serialize(event)) events.push_back(byte);
    }
    trace.note_bytes("", "events", events);
    trace.end_tick();
    if (stage.result) return trace;

    for (std::uint8_t seat = 0; seat < arena_seats; ++seat) script_arena_seat(stage, seat, random);
    if (stage.tick() == Tick{500}) stage.leave(3);
    if (stage.tick() == Tick{560}) stage.join(3, "Late");
    stage.step();
  }
}

}  // namespace backstep::golden
