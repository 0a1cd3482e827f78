#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include <backstep/game.hpp>

#include "crowd.hpp"
#include "map.hpp"
#include "paths.hpp"

namespace rts {

inline constexpr int max_units = 3000;
inline constexpr int squads_per_army = 4;

struct Unit {
  Point position;
  backstep::Handle<Unit> target;
  std::uint8_t army = 0;
  std::uint8_t squad = 0;
  std::uint8_t health = 100;
  std::uint8_t reload_ticks = 0;
  BACKSTEP_FIELDS(position, target, army, squad, health, reload_ticks);
};

/// An army belongs to a player rather than a seat, so that it is theirs again in a saved game.
struct Army {
  std::optional<backstep::PlayerId> commander;
  std::optional<backstep::Seat> seat;  ///< While its commander is here.
  std::array<Cell, squads_per_army> goals;
  std::uint32_t losses = 0;  ///< That its base has yet to replace.
  std::uint32_t kills = 0;
  BACKSTEP_FIELDS(commander, seat, goals, losses, kills);
};

/// A command: sends a squad somewhere, together with any units that are to join it.
struct March {
  std::uint8_t squad = 0;
  Cell goal;
  backstep::InlineVector<backstep::Handle<Unit>, max_units / army_count> recruits;
  BACKSTEP_FIELDS(squad, goal, recruits);
};

/// A command, from any player or the server: pauses or resumes.
struct Pause {
  bool paused = true;
  BACKSTEP_FIELDS(paused);
};

/// Eight armies march and fight, and their bases replace the fallen. The most kills win. A player
/// may take command of a free army at any time.
///
/// Its match options:
///   map=NAME    reads NAME.map from the data folder; by default, the built-in ridges.map
///   units=N     of all armies together, from 8 to 3,000, which is the default
///   seconds=N   of play, pauses aside, up to a day; 2,400 by default
struct Rts {
  static constexpr backstep::GameInfo info{
      .name = "rts", .version = 1, .tick_rate = 20, .max_players = army_count, .lockstep = true};

  using Data = Map;
  using Command = std::variant<March, Pause>;

  struct Result {
    std::uint8_t winning_army = 0;
    std::array<std::uint32_t, army_count> kills{};
    BACKSTEP_FIELDS(winning_army, kills);
  };

  struct State {
    backstep::Pool<Unit, max_units> units;
    std::array<Army, army_count> armies;
    std::uint32_t ticks_left = 0;
    bool paused = false;
    backstep::Random random;
    BACKSTEP_FIELDS(units, armies, ticks_left, paused, random);
  };

  struct Cache {
    std::array<std::array<Paths, squads_per_army>, army_count> paths;
    Crowd<Unit> crowd;

    /// Paths notice a new goal by themselves, so all of them are worth keeping.
    void restored(const State& /*state*/) {}
  };

  static backstep::Expected<> start(State& state, const backstep::Setup& setup, const Map& map);
  static void step(State& state, backstep::Frame<Rts>& frame);
  static bool valid(const State& state, const Map& map);
  static void bot(const State& state, backstep::Bot<Rts>& bot);
};

/// Which army a seat commands, if any.
std::optional<std::uint8_t> army_of(const Rts::State& state, backstep::Seat seat);

}  // namespace rts
