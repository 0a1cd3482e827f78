// A computer player. It decides six times a second, and its aim is a little off.

#include "arena.hpp"

namespace arena {
namespace {

using State = Arena::State;

constexpr std::int64_t reaction_ticks = 10;
constexpr std::uint32_t search_ticks = 3 * tick_rate;
constexpr Number aim_error = 0.06_fx32;  // At most this far aside, for each unit forward.

/// The ways that a keyboard can point.
constexpr auto headings = std::to_array<Stick>(
    {{100, 0}, {71, 71}, {0, 100}, {-71, 71}, {-100, 0}, {-71, -71}, {0, -100}, {71, -71}});

Number range_of(Weapon weapon) { return stats_of(weapon).speed * stats_of(weapon).flight_ticks; }

bool in_sight(const Fighter& self, const Fighter& other) {
  return !level::first_contact({self.position, shot_radius}, other.position - self.position);
}

const Fighter* nearest_enemy(const State& state, const Fighter& self, bool must_be_in_sight) {
  const Fighter* nearest = nullptr;
  Number least = Number::highest();
  for (const auto& other : state.fighters) {
    if (!other || !other->alive() || other->seat() == self.seat()) continue;
    const Number gap = distance_squared(self.position, other->position);
    if (gap >= least || (must_be_in_sight && !in_sight(self, *other))) continue;
    nearest = &*other;
    least = gap;
  }
  return nearest;
}

/// The nearest pad with something that the fighter lacks, if it is worth the walk.
std::optional<Vec> wanted_pad(const State& state, const Fighter& self, Number longest_walk) {
  std::optional<Vec> nearest;
  for (std::size_t index = 0; index < state.pads.size(); ++index) {
    const std::optional<Item>& item = state.pads[index].item;
    if (!item) continue;
    const bool lacks = item->weapon ? self.weapon == Weapon::blaster : self.health < full_health;
    const Number walk = distance(self.position, level::pads[index]);
    if (!lacks || walk > longest_walk) continue;
    nearest = level::pads[index];
    longest_walk = walk;
  }
  return nearest;
}

/// Circles an enemy, while closing in or backing off to a distance that suits the weapon.
Vec circle_around(const Fighter& self, const Fighter& enemy, backstep::Random& random) {
  const Vec toward = normalize(enemy.position - self.position);
  const Number too_far = distance(self.position, enemy.position) - range_of(self.weapon) / 4;
  const bool turns_back = random.below(6) == 0;
  const bool leftward = (cross(toward, self.velocity) > 0) != turns_back;
  return perpendicular(leftward ? toward : -toward) + toward * clamp(too_far / 3, -2, 2);
}

/// Hunts and patrols by turns. Two that only hunted would mirror each other across a wall for ever.
Vec place_to_search(const State& state, const Fighter& self) {
  const std::uint32_t turn = state.ticks_left / search_ticks + self.seat().index;
  const Fighter* const hidden = turn % 2 == 0 ? nearest_enemy(state, self, false) : nullptr;
  return hidden != nullptr ? hidden->position : level::pads[turn % level::pads.size()];
}

Vec wanted_way(const State& state, const Fighter& self, const Fighter* target,
               backstep::Random& random) {
  const bool busy = target != nullptr && self.health > full_health / 2;
  if (const auto pad = wanted_pad(state, self, busy ? 8 : 20)) return *pad - self.position;
  if (target != nullptr) return circle_around(self, *target, random);
  return place_to_search(state, self) - self.position;
}

/// The open heading nearest to `way`. Favouring the last one carries the bot round an obstacle.
Stick open_heading(const Fighter& self, Vec way, Stick last) {
  Stick best;
  Number best_merit = Number::lowest();
  const Vec favoured = normalize(way) + last.tilt() * 0.45_fx32;
  for (const Stick heading : headings) {
    const Vec direction = heading.tilt();
    const Number merit = dot(direction, favoured);
    if (merit <= best_merit) continue;
    if (level::first_contact({self.position, fighter_radius / 2}, direction * Number{2})) continue;
    best = heading;
    best_merit = merit;
  }
  return best;
}

Stick lead(const Fighter& self, const Fighter& target, backstep::Random& random) {
  const Number flight = distance(self.position, target.position) / stats_of(self.weapon).speed;
  const Vec line = target.position + target.velocity * flight - self.position;
  return Stick::toward(line + perpendicular(line) * random.between(-aim_error, aim_error));
}

bool about_to_be_hit(const State& state, const Fighter& self) {
  return std::any_of(state.shots.begin(), state.shots.end(), [&](const Shot& shot) {
    return shot.owner != self.seat() && sweep(Circle{shot.position, shot_radius},
                                              shot.velocity * Number{dash_ticks}, self.body());
  });
}

}  // namespace

Arena::Input Arena::bot(const State& state, backstep::Bot<Arena>& bot) {
  // Between decisions it holds the controls, which is what everyone else predicts.
  Input input = bot.last_input();
  input.dash = false;
  const std::optional<Fighter>& self = state.fighters[bot.seat().index];
  const bool decides = (bot.tick().number + bot.seat().index) % reaction_ticks == 0;
  if (!decides || !self || !self->alive()) return input;

  backstep::Random random(bot.seed());
  const Fighter* const target = nearest_enemy(state, *self, true);
  input.move = open_heading(*self, wanted_way(state, *self, target, random), input.move);
  input.fire =
      target != nullptr && within(self->position, target->position, range_of(self->weapon));
  input.aim = input.fire ? lead(*self, *target, random) : input.move;
  input.dash = self->timers.dash == 0 && about_to_be_hit(state, *self);
  return input;
}

}  // namespace arena
