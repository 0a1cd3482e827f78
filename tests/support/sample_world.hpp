#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include <backstep/containers.hpp>
#include <backstep/fields.hpp>
#include <backstep/math.hpp>
#include <backstep/serialize.hpp>

/// A state with every kind of field, and plenty of padding.
namespace backstep::sample {

enum class Team : std::uint8_t { red, blue };

struct Stop {};
struct Move {
  Vec2 target;
  bool run = false;
  BACKSTEP_FIELDS(target, run);
  bool operator==(const Move&) const = default;
};

struct Unit {
  Team team = Team::red;
  std::int32_t health = 0;
  Handle<Unit> enemy;
  std::variant<Stop, Move, std::uint16_t> order;
  BACKSTEP_FIELDS(team, health, enemy, order);
};

struct Player {
  bool alive = false;
  Vec2 position;
  std::int16_t score = 0;
  Fixed32 charge;
  std::optional<Tick> respawn;
  InlineString<12> name;
  BACKSTEP_FIELDS(alive, position, score, charge, respawn, name);
};

struct World {
  Tick tick;
  std::array<Player, 4> players;
  InlineVector<std::int16_t, 300> waves;
  Pool<Unit, 70> units;
  Random random;
  Seat leader;
  PlayerId host{};
  Quat facing;
  Capsule<Vec3> gate;
  char marks[3]{};
  BACKSTEP_FIELDS(tick, players, waves, units, random, leader, host, facing, gate, marks);
};

/// Assigns member by member, so whatever lies in the world's padding and unused slots stays.
inline void populate(World& world, std::uint64_t seed) {
  Random random(seed);
  const auto below = [&](std::uint32_t limit) { return random.next() % limit; };
  const auto number = [&] { return Fixed::from_raw(static_cast<std::int32_t>(random.next())); };
  world.tick = Tick{below(100000)};
  for (Player& player : world.players) {
    player.alive = below(2) == 0;
    player.position = {number(), number()};
    player.score = static_cast<std::int16_t>(random.next());
    player.charge = Fixed32::from_raw(static_cast<std::int32_t>(random.next()));
    player.respawn = player.alive ? std::nullopt : std::optional(Tick{below(500)});
    player.name.assign(std::string_view("Wilhelmina").substr(0, below(11)));
  }
  for (auto count = below(20); count > 0; --count) {
    world.waves.push_back(static_cast<std::int16_t>(random.next()));
  }
  for (auto count = below(150); count > 0; --count) {
    Unit unit{Team(below(2)), static_cast<std::int32_t>(below(100)), world.units.handle_at(0)};
    if (below(2) == 0) unit.order = Move{{number(), number()}, below(2) == 0};
    if (below(4) == 0) unit.order = static_cast<std::uint16_t>(below(9));
    world.units.insert(unit);
    world.units.erase(world.units.handle_at(below(140)));
  }
  world.random = random;
}

inline World make_world(std::uint64_t seed) {
  World world{};
  populate(world, seed);
  return world;
}

}  // namespace backstep::sample
