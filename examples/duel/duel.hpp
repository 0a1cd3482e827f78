#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <variant>

#include <backstep/game.hpp>

namespace duel {

enum class Character : std::uint8_t { boxer, kicker, champion };

/// What a roster vouches for about a player, serialized.
struct Account {
  bool owns_champion = false;
  BACKSTEP_FIELDS(owns_champion);
};

/// What a client says about itself, serialized in PlayOptions::profile.
struct Profile {
  backstep::InlineString<24> name;
  BACKSTEP_FIELDS(name);
};

/// A command: chooses a character, once, before the first round.
struct Pick {
  Character character = Character::boxer;
  BACKSTEP_FIELDS(character);
};

/// A command: this client has loaded the stage of a round.
struct Loaded {
  std::uint8_t round = 0;
  BACKSTEP_FIELDS(round);
};

/// An event: a blow has landed. Its sound cannot wait for the server.
struct Hit {
  backstep::Seat victim;
  bool blocked = false;
  BACKSTEP_FIELDS(victim, blocked);
};

/// An event: the announcer's call, which must never be taken back.
struct RoundWon {
  static constexpr bool confirmed_only = true;
  backstep::Seat winner;
  BACKSTEP_FIELDS(winner);
};

struct Player {
  Account account;
  Profile profile;
  std::optional<Character> character;
  std::uint8_t loaded_round = 0;
  std::uint8_t wins = 0;
  BACKSTEP_FIELDS(account, profile, character, loaded_round, wins);
};

/// A player's body, which lasts one round.
struct Fighter {
  backstep::Fixed32 x;
  std::int32_t health = 0;
  std::uint16_t swings = 0;      ///< How many have been begun.
  std::uint8_t swing_ticks = 0;  ///< How far into the last one; 0 once it is over.
  std::uint8_t stun_ticks = 0;
  bool blocking = false;
  BACKSTEP_FIELDS(x, health, swings, swing_ticks, stun_ticks, blocking);
};

enum class Phase : std::uint8_t { select, loading, fight, forfeit };

/// A ranked fight for two, best of three. Whoever leaves loses, unless the other has gone too: then
/// it is a draw.
///
/// Its match options:
///   health=N    of each fighter in each round, from 1 to 10,000; 100 by default
///   seconds=N   after which the healthier fighter takes the round, up to 3,600; 60 by default
struct Duel {
  /// A ranked match would rather wait a quarter of a second for an input than guess it.
  static constexpr backstep::GameInfo info{.name = "duel",
                                           .version = 2,
                                           .min_players = 2,
                                           .max_players = 2,
                                           .tolerance = 15,
                                           .wake_on_presence = true};

  struct Input {
    std::int8_t move = 0;  ///< -1 for left, 1 for right.
    bool block = false;
    backstep::Press strike;
    BACKSTEP_FIELDS(move, block, strike);
  };

  using Command = std::variant<Pick, Loaded>;
  using Event = std::variant<Hit, RoundWon>;

  struct Result {
    std::optional<backstep::Seat> winner;  ///< Nothing for a draw.
    std::array<std::uint8_t, 2> wins{};
    bool forfeit = false;
    BACKSTEP_FIELDS(winner, wins, forfeit);
  };

  struct State {
    std::int32_t full_health = 0;
    std::int32_t round_ticks = 0;
    Phase phase = Phase::select;
    std::int32_t ticks_left = 0;  ///< Of the phase.
    std::uint8_t round = 0;       ///< Counted from 1.
    std::array<Player, 2> players;
    std::array<Fighter, 2> fighters;
    backstep::Random random;
    BACKSTEP_FIELDS(full_health, round_ticks, phase, ticks_left, round, players, fighters, random);
  };

  static backstep::Expected<> start(State& state, const backstep::Setup& setup);
  static void step(State& state, backstep::Frame<Duel>& frame);
  static void check(Input& input);
  static Input bot(const State& state, backstep::Bot<Duel>& bot);
};

}  // namespace duel
