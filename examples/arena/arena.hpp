#pragma once

// A top-down shooter for up to 64, who drop in and out as they like. Shots bounce once, a dash
// passes through them, and pads hand out health and better weapons. The highest score wins.
//
// Times are in ticks, and speeds in units a tick.

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include <backstep/game.hpp>
#include <backstep/geometry.hpp>

#include "level.hpp"

namespace arena {

using backstep::Seat;

inline constexpr std::uint32_t max_players = 64;
inline constexpr std::uint32_t tick_rate = 60;

inline constexpr Number fighter_radius = 0.7_fx32;
inline constexpr Number shot_radius = 0.15_fx32;
inline constexpr Number pad_radius = 0.8_fx32;
inline constexpr Number run_speed = 0.18_fx32;
inline constexpr Number dash_speed = 0.55_fx32;
inline constexpr std::int16_t full_health = 100;
inline constexpr std::int16_t medkit_health = 50;
inline constexpr std::uint16_t dash_ticks = 9;
inline constexpr std::uint16_t dash_recharge_ticks = 90;
inline constexpr std::uint16_t respawn_ticks = 120;
inline constexpr std::uint16_t shield_ticks = 90;
inline constexpr std::uint16_t restock_ticks = 480;
inline constexpr std::int32_t kill_score = 10;
inline constexpr std::int32_t item_score = 1;

enum class Weapon : std::uint8_t { blaster, scatter, repeater, rail };

struct WeaponStats {
  std::int16_t damage;
  std::uint16_t reload_ticks;
  std::uint16_t flight_ticks;
  std::uint16_t ammo;  ///< What one item gives. The blaster needs none.
  int pellets;
  Number speed;
};

constexpr WeaponStats stats_of(Weapon weapon) {
  switch (weapon) {
    case Weapon::scatter:
      return {14, 32, 24, 10, 5, 0.6_fx32};
    case Weapon::repeater:
      return {12, 6, 40, 50, 1, 0.7_fx32};
    case Weapon::rail:
      return {70, 50, 40, 6, 1, 1.8_fx32};
    default:
      return {20, 16, 50, 0, 1, 0.55_fx32};
  }
}

/// What lies on a pad: a weapon, or else a medkit.
struct Item {
  std::optional<Weapon> weapon;
  BACKSTEP_FIELDS(weapon);
};

/// A gamepad's stick, or the keys or the mouse made to look like one.
struct Stick {
  static constexpr std::int8_t reach = 100;

  std::int8_t x = 0;  ///< From -reach to reach.
  std::int8_t y = 0;
  BACKSTEP_FIELDS(x, y);

  /// Pushed all the way toward `direction`; at rest if that is zero.
  static constexpr Stick toward(Vec direction) {
    const Vec pushed = normalize(direction) * Number{reach};
    return {static_cast<std::int8_t>(round(pushed.x).to_int()),
            static_cast<std::int8_t>(round(pushed.y).to_int())};
  }

  /// No longer than 1, so that a diagonal is no faster.
  [[nodiscard]] constexpr Vec tilt() const {
    const Vec pushed{x, y};
    return within(pushed, {}, reach) ? pushed / Number{reach} : normalize(pushed);
  }

  constexpr bool operator==(const Stick&) const = default;
};

using Name = backstep::InlineString<16>;

/// A player's line on the scoreboard.
struct Standing {
  Seat seat;
  Name name;
  std::int32_t score = 0;
  std::uint32_t kills = 0;
  std::uint32_t deaths = 0;
  BACKSTEP_FIELDS(seat, name, score, kills, deaths);
};

/// The ticks that are left of each of a fighter's waits.
struct Timers {
  std::uint16_t reload = 0;
  std::uint16_t dash = 0;  ///< Until the next one. The dash itself is the first `dash_ticks`.
  std::uint16_t shield = 0;
  std::uint16_t respawn = 0;
  BACKSTEP_FIELDS(reload, dash, shield, respawn);
};

struct Fighter {
  Standing standing;
  Vec position;
  Vec velocity;
  Vec facing{1, 0};
  std::int16_t health = 0;
  Weapon weapon = Weapon::blaster;
  std::uint16_t ammo = 0;
  std::uint16_t shots_fired = 0;  ///< Wraps. It numbers the shots, for the keys of their events.
  Timers timers;
  BACKSTEP_FIELDS(standing, position, velocity, facing, health, weapon, ammo, shots_fired, timers);

  [[nodiscard]] constexpr Seat seat() const { return standing.seat; }
  [[nodiscard]] constexpr Circle body() const { return {position, fighter_radius}; }
  [[nodiscard]] constexpr bool alive() const { return health > 0; }
  [[nodiscard]] constexpr bool dashing() const {
    return timers.dash > dash_recharge_ticks - dash_ticks;
  }
  [[nodiscard]] constexpr bool vulnerable() const {
    return alive() && !dashing() && timers.shield == 0;
  }
};

struct Shot {
  Vec position;
  Vec velocity;
  Seat owner;
  Weapon weapon = Weapon::blaster;
  std::uint16_t number = 0;  ///< Among its owner's.
  std::uint16_t ticks_left = 0;
  bool bounced = false;
  BACKSTEP_FIELDS(position, velocity, owner, weapon, number, ticks_left, bounced);
};

struct Pad {
  std::optional<Item> item;
  std::uint16_t restock = 0;  ///< Ticks until the next item.
  BACKSTEP_FIELDS(item, restock);
};

// The events, for sounds and sparks.

struct Fired {
  Seat seat;
  Weapon weapon = Weapon::blaster;
  Vec position;
  BACKSTEP_FIELDS(seat, weapon, position);
};

struct Struck {
  Seat attacker;
  Seat victim;
  std::int16_t damage = 0;
  Vec position;
  BACKSTEP_FIELDS(attacker, victim, damage, position);
};

struct Killed {
  static constexpr bool confirmed_only = true;  // A kill feed should never take a line back.

  Seat attacker;
  Seat victim;
  Vec position;
  BACKSTEP_FIELDS(attacker, victim, position);
};

struct PickedUp {
  Seat seat;
  Item item;
  Vec position;
  BACKSTEP_FIELDS(seat, item, position);
};

/// The game. Its one option is `seconds`, the length of a match: 1 to 86,400, and 120 by default.
/// A player's profile is their name.
struct Arena {
  static constexpr backstep::GameInfo info{
      .name = "arena", .version = 1, .tick_rate = tick_rate, .max_players = max_players};

  struct Input {
    Stick move;
    Stick aim;  ///< At rest, the fighter keeps facing as before.
    bool fire = false;
    backstep::Press dash;
    BACKSTEP_FIELDS(move, aim, fire, dash);
  };

  struct State {
    std::uint32_t ticks_left = 0;
    backstep::Random random;
    std::array<std::optional<Fighter>, max_players> fighters;  ///< By seat.
    backstep::Pool<Shot, 512> shots;
    std::array<Pad, level::pads.size()> pads;
    BACKSTEP_FIELDS(ticks_left, random, fighters, shots, pads);
  };

  /// The living fighters by seat, filled anew on each tick.
  struct Cache {
    backstep::BroadPhase<Vec> bodies;

    Cache() { bodies.reserve(max_players, max_players * max_players / 2); }
    void restored(const State& /*state*/) {}  // Keeps the memory through a rollback.
  };

  using Event = std::variant<Fired, Struck, Killed, PickedUp>;

  struct Result {
    backstep::InlineVector<Standing, max_players> standings;  ///< The winner first.
    BACKSTEP_FIELDS(standings);
  };

  static backstep::Expected<> start(State& state, const backstep::Setup& setup);
  static void step(State& state, backstep::Frame<Arena>& frame);
  static void check(Input& input);
  static Input bot(const State& state, backstep::Bot<Arena>& bot);

  /// The scoreboard as it stands: by score, then by fewer deaths, then by seat.
  static Result ranking(const State& state);
};

}  // namespace arena
