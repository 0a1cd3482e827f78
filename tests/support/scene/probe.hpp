#pragma once

#include <variant>

#include <backstep/game.hpp>

namespace backstep::testing {

/// A game that does nothing but write down what it is given, and obey commands.
struct Probe {
  static constexpr GameInfo info{
      .name = "probe", .max_players = 16, .min_input_delay = 0, .max_input_delay = 6};

  /// While any seat holds this, no shot is fired.
  static constexpr std::int8_t shield = 99;
  static constexpr std::int8_t max_move = 100;

  struct Input {
    std::int8_t move = 0;
    Press fire;
    Delta<std::int16_t> look;
    BACKSTEP_FIELDS(move, fire, look);
  };

  struct Tally {
    bool seated = false;
    PlayerId id{};
    std::int8_t move = 0;
    Vec2 position;
    std::uint32_t presses = 0;
    std::int64_t looked = 0;
    std::uint32_t missing = 0;
    std::uint32_t commands = 0;
    std::uint32_t joins = 0;
    Tick left_at;
    LeaveReason left_for = LeaveReason::quit;
    std::uint8_t trusted = 0;
    std::uint8_t profile = 0;
    BACKSTEP_FIELDS(seated, id, move, position, presses, looked, missing, commands, joins, left_at,
                    left_for, trusted, profile);
  };

  struct State {
    std::array<Tally, info.max_players> seats;
    std::uint64_t notes = 0;  ///< Depends on the order of all commands.
    std::uint32_t server_commands = 0;
    std::uint32_t roster_size = 0;
    bool paused = false;
    std::uint32_t full_steps = 0;
    BACKSTEP_FIELDS(seats, notes, server_commands, roster_size, paused, full_steps);
  };

  enum class Order : std::uint8_t { note, pause, resume, nap, kick, close_joins, finish, fail };

  struct Command {
    Order order = Order::note;
    std::uint32_t number = 0;
    InlineVector<std::uint8_t, 3000> ballast;
    BACKSTEP_FIELDS(order, number, ballast);
  };

  struct Shot {
    Seat seat;
    BACKSTEP_FIELDS(seat);
  };
  struct Noted {
    static constexpr bool confirmed_only = true;
    std::uint32_t number = 0;
    BACKSTEP_FIELDS(number);
  };
  using Event = std::variant<Shot, Noted>;

  struct Result {
    std::uint32_t number = 0;
    BACKSTEP_FIELDS(number);
  };

  static void start(State& state, const Setup& setup);
  static void step(State& state, Frame<Probe>& frame);
  static void check(Input& input);
  static Input bot(const State& state, Bot<Probe>& bot);
};

}  // namespace backstep::testing
