#include <algorithm>
#include <string>

#include "arena.hpp"

namespace arena {
namespace {

using State = Arena::State;
using Input = Arena::Input;
using Frame = backstep::Frame<Arena>;

constexpr Number grip = 0.2_fx32;            // The share of a change of speed that one tick makes.
constexpr Number knockback = 0.006_fx32;     // For each point of damage.
constexpr Number pellet_spread = 0.09_fx32;  // Sideways, for each unit forward.
constexpr Number clearance = 0.002_fx32;     // What is moved out of a wall no longer touches it.

constexpr std::uint64_t event_key(Seat seat, std::uint32_t what) {
  return std::uint64_t{seat.index} << 32 | what;
}

template <class Count>
void count_down(Count& ticks) {
  if (ticks > 0) --ticks;
}

// Joining and spawning.

Name name_of(const backstep::Player& player) {
  std::string name;
  // One byte more than fits lets Name see whether the cut would split a character.
  for (const std::uint8_t byte : player.profile) {
    const bool control = byte < 0x20 || byte == 0x7f;
    if (!control && name.size() <= Name::capacity()) name += static_cast<char>(byte);
  }
  return Name(name.empty() ? "Player " + std::to_string(player.seat.index + 1) : name);
}

void seat_players(State& state, const Frame& frame) {
  for (const backstep::Leave leave : frame.leaves()) {
    state.fighters[leave.seat.index].reset();
    // Whoever takes the seat next must not score with these.
    state.shots.erase_if([&](const Shot& shot) { return shot.owner == leave.seat; });
  }
  for (const backstep::Player player : frame.joins()) {
    state.fighters[player.seat.index] = Fighter{.standing = {player.seat, name_of(player)}};
  }
}

Vec random_free_place(backstep::Random& random) {
  while (true) {
    const Vec place{random.between(level::ground.low.x, level::ground.high.x),
                    random.between(level::ground.low.y, level::ground.high.y)};
    if (!level::first_contact({place, fighter_radius}, {})) return place;
  }
}

/// Of a few random places, the farthest from anyone alive.
Vec quiet_place(State& state) {
  Vec best;
  Number best_room = -1;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const Vec place = random_free_place(state.random);
    Number room = Number::highest();
    for (const auto& other : state.fighters) {
      if (other && other->alive()) room = min(room, distance_squared(place, other->position));
    }
    if (room > best_room) {
      best = place;
      best_room = room;
    }
  }
  return best;
}

void spawn(State& state, Fighter& fighter) {
  fighter = {.standing = fighter.standing,
             .position = quiet_place(state),
             .health = full_health,
             .shots_fired = fighter.shots_fired,
             .timers = {.shield = shield_ticks}};
}

// Moving.

void steer(Fighter& fighter, const Input& input) {
  if (input.aim != Stick{}) fighter.facing = normalize(Vec{input.aim.x, input.aim.y});
  const Vec tilt = input.move.tilt();
  if (input.dash && fighter.timers.dash == 0) {
    fighter.timers.dash = dash_recharge_ticks;
    fighter.velocity = (tilt == Vec{} ? fighter.facing : normalize(tilt)) * dash_speed;
  } else if (!fighter.dashing()) {
    // Keeping a share of the difference would round to a creep; approach() gets there.
    const Vec wanted = tilt * run_speed;
    for (int axis = 0; axis < Vec::size; ++axis) {
      Number& speed = fighter.velocity[axis];
      speed = approach(speed, wanted[axis], abs(wanted[axis] - speed) * grip + 0.001_fx32);
    }
  }
}

/// Moves a fighter, who slides along whatever is in the way.
void slide(Fighter& fighter, Vec translation) {
  for (int contacts = 0; contacts < 3; ++contacts) {
    const auto contact = level::first_contact(fighter.body(), translation);
    if (!contact) {
      fighter.position += translation;
      return;
    }
    const auto along_surface = [&](Vec motion) {
      return motion - contact->normal * min(dot(motion, contact->normal), 0);
    };
    fighter.position = contact->point + contact->normal * (fighter_radius + clearance);
    fighter.velocity = along_surface(fighter.velocity);
    translation = along_surface(translation * (1 - contact->fraction));
  }
}

void index_bodies(const State& state, backstep::BroadPhase<Vec>& bodies) {
  bodies.clear();
  for (std::uint32_t seat = 0; seat < max_players; ++seat) {
    const auto& fighter = state.fighters[seat];
    if (fighter && fighter->alive()) bodies.add(seat, bounds(fighter->body()));
  }
}

/// Pushes overlapping fighters apart, each by half, and leaves `bodies` true to where they end up.
void separate(State& state, backstep::BroadPhase<Vec>& bodies) {
  index_bodies(state, bodies);
  bool moved = false;
  for (const auto [first, second] : bodies.pairs()) {
    Fighter& a = *state.fighters[first];
    Fighter& b = *state.fighters[second];
    const auto contact = sweep(a.body(), {}, b.body());
    if (!contact) continue;
    const Vec push = contact->normal * (fighter_radius - distance(a.position, b.position) / 2);
    slide(a, push);
    slide(b, -push);
    moved = true;
  }
  if (moved) index_bodies(state, bodies);
}

// Shooting.

void fire(State& state, Frame& frame, Fighter& fighter) {
  const WeaponStats stats = stats_of(fighter.weapon);
  if (state.shots.size() + stats.pellets > state.shots.capacity()) return;
  frame.emit(event_key(fighter.seat(), fighter.shots_fired),
             Fired{fighter.seat(), fighter.weapon, fighter.position});
  for (int pellet = 0; pellet < stats.pellets; ++pellet) {
    const Vec aside =
        perpendicular(fighter.facing) * (pellet_spread * (pellet - stats.pellets / 2));
    state.shots.insert({.position = fighter.position,
                        .velocity = normalize(fighter.facing + aside) * stats.speed,
                        .owner = fighter.seat(),
                        .weapon = fighter.weapon,
                        .number = fighter.shots_fired++,
                        .ticks_left = stats.flight_ticks});
  }
  fighter.timers.reload = stats.reload_ticks;
  fighter.timers.shield = 0;
  count_down(fighter.ammo);
  if (fighter.ammo == 0) fighter.weapon = Weapon::blaster;
}

void strike(State& state, Frame& frame, const Shot& shot, Fighter& victim, Vec where) {
  const std::int16_t damage = std::min(stats_of(shot.weapon).damage, victim.health);
  victim.health = static_cast<std::int16_t>(victim.health - damage);
  victim.velocity += normalize(shot.velocity) * (knockback * damage);
  frame.emit(event_key(shot.owner, shot.number), Struck{shot.owner, victim.seat(), damage, where});
  if (victim.alive()) return;

  victim.timers.respawn = respawn_ticks;
  ++victim.standing.deaths;
  for (auto& attacker : state.fighters) {
    if (!attacker || attacker->seat() != shot.owner) continue;
    ++attacker->standing.kills;
    attacker->standing.score += kill_score;
  }
  frame.emit(event_key(victim.seat(), victim.standing.deaths),
             Killed{shot.owner, victim.seat(), victim.position});
}

/// Moves a shot through one tick, and tells whether that was the end of it.
bool fly(State& state, Frame& frame, Shot& shot) {
  const Circle body{shot.position, shot_radius};
  const Box path =
      bounds(backstep::Capsule<Vec>{body.center, body.center + shot.velocity, body.radius});
  std::optional<Contact> first = level::first_contact(body, shot.velocity);
  Fighter* victim = nullptr;
  for (const std::uint32_t seat : frame.cache().bodies.query(path)) {
    Fighter& fighter = *state.fighters[seat];
    if (fighter.seat() == shot.owner || !fighter.vulnerable()) continue;
    const auto contact = sweep(body, shot.velocity, fighter.body());
    if (contact && (!first || contact->fraction < first->fraction)) {
      first = contact;
      victim = &fighter;
    }
  }

  if (victim != nullptr) {
    strike(state, frame, shot, *victim, first->point);
    return true;
  }
  if (first) {
    if (shot.bounced) return true;
    shot.bounced = true;
    shot.position = first->point + first->normal * (shot_radius + clearance);
    shot.velocity -= first->normal * (2 * dot(shot.velocity, first->normal));
  } else {
    shot.position += shot.velocity;
  }
  count_down(shot.ticks_left);
  return shot.ticks_left == 0;
}

// Items.

Item random_item(backstep::Random& random) {
  constexpr std::array items{Item{}, Item{}, Item{Weapon::scatter}, Item{Weapon::repeater},
                             Item{Weapon::rail}};
  return items[random.below(items.size())];
}

void give(Fighter& fighter, Item item) {
  fighter.standing.score += item_score;
  if (item.weapon) {
    fighter.weapon = *item.weapon;
    fighter.ammo = stats_of(*item.weapon).ammo;
  } else {
    fighter.health =
        static_cast<std::int16_t>(std::min<int>(fighter.health + medkit_health, full_health));
  }
}

void tend_pad(State& state, Frame& frame, std::uint32_t index) {
  Pad& pad = state.pads[index];
  count_down(pad.restock);
  if (pad.restock > 0) return;
  if (!pad.item) pad.item = random_item(state.random);

  const Circle area{level::pads[index], pad_radius};
  for (const std::uint32_t seat : frame.cache().bodies.query(bounds(area))) {
    Fighter& fighter = *state.fighters[seat];
    if (!fighter.alive() || !overlap(fighter.body(), area)) continue;
    give(fighter, *pad.item);
    frame.emit(event_key(fighter.seat(), index), PickedUp{fighter.seat(), *pad.item, area.center});
    pad = {.restock = restock_ticks};
    return;
  }
}

void play(State& state, Frame& frame, Fighter& fighter, const Input& input) {
  Timers& timers = fighter.timers;
  for (auto* timer : {&timers.reload, &timers.dash, &timers.shield, &timers.respawn}) {
    count_down(*timer);
  }
  if (!fighter.alive()) {
    if (timers.respawn == 0) spawn(state, fighter);
    return;
  }
  steer(fighter, input);
  slide(fighter, fighter.velocity);
  if (input.fire && timers.reload == 0 && !fighter.dashing()) fire(state, frame, fighter);
}

}  // namespace

backstep::Expected<> Arena::start(State& state, const backstep::Setup& setup) {
  const auto seconds = setup.options().integer("seconds", 120, 1, 86'400);
  if (!seconds) return seconds.error();
  state.ticks_left = static_cast<std::uint32_t>(*seconds * tick_rate);
  state.random = backstep::Random(setup.seed());
  return {};
}

void Arena::step(State& state, Frame& frame) {
  seat_players(state, frame);
  for (auto& fighter : state.fighters) {
    if (fighter) play(state, frame, *fighter, frame.input(fighter->seat()));
  }
  separate(state, frame.cache().bodies);
  state.shots.erase_if([&](Shot& shot) { return fly(state, frame, shot); });
  for (std::uint32_t pad = 0; pad < state.pads.size(); ++pad) tend_pad(state, frame, pad);

  count_down(state.ticks_left);
  if (state.ticks_left == 0) frame.finish(ranking(state));
}

void Arena::check(Input& input) {
  for (std::int8_t* axis : {&input.move.x, &input.move.y, &input.aim.x, &input.aim.y}) {
    *axis = std::clamp<std::int8_t>(*axis, -Stick::reach, Stick::reach);
  }
}

Arena::Result Arena::ranking(const State& state) {
  Result result;
  for (const auto& fighter : state.fighters) {
    if (fighter) result.standings.push_back(fighter->standing);
  }
  backstep::stable_sort(result.standings, [](const Standing& a, const Standing& b) {
    return a.score != b.score ? a.score > b.score : a.deaths < b.deaths;
  });
  return result;
}

}  // namespace arena
