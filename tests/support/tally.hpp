#pragma once

#include <array>
#include <optional>
#include <variant>

#include <backstep/containers.hpp>
#include <backstep/game.hpp>
#include <backstep/math/fixed.hpp>

namespace backstep::tally {

/// Players add up their inputs until the tick of the option `ticks`. The files in data/ were made
/// with it, so its fields and rules never change. From `skew_from` on, a build is one lsb off.
template <std::int64_t skew_from = INT64_MAX>
struct Game {
  static constexpr GameInfo info{.name = "tally", .tick_rate = 10, .max_players = 2};

  struct Input {
    std::int8_t amount = 0;
    BACKSTEP_FIELDS(amount);
  };
  struct Counter {
    Fixed total;
    std::optional<Tick> joined;
    BACKSTEP_FIELDS(total, joined);
  };
  struct State {
    std::int64_t last_tick = 0;
    std::uint64_t seed = 0;
    std::array<Counter, 2> counters;
    InlineString<12> motto;
    std::variant<bool, std::int16_t> phase;
    InlineVector<std::uint8_t, 4> spare;
    BACKSTEP_FIELDS(last_tick, seed, counters, motto, phase, spare);
  };
  struct Event {
    Tick tick;
    BACKSTEP_FIELDS(tick);
  };
  struct Result {
    Fixed total;
    BACKSTEP_FIELDS(total);
  };

  static void start(State& state, const Setup& setup) {
    state.last_tick = *setup.options().integer("ticks", 250, 1, 1000);
    state.seed = setup.seed();
    state.motto.assign("\"\x1b[2J\xc3\xa9");
  }

  static void step(State& state, Frame<Game>& frame) {
    const Tick tick = frame.tick();
    for (const Player& player : frame.joins()) state.counters[player.seat.index].joined = tick;
    for (const Seat seat : frame.seats()) {
      const std::int64_t skew = tick.number >= skew_from ? 1 : 0;
      state.counters[seat.index].total += frame.input(seat).amount + Fixed::from_raw(1 + skew);
    }
    state.phase = static_cast<std::int16_t>(tick.number / 100);
    if (tick.number % 5 == 0) frame.emit(tick.number, Event{tick});
    if (tick.number == state.last_tick) frame.finish({state.counters[0].total});
  }
};

using Tally = Game<>;
inline constexpr Tick skewed_tick{123};
using Skewed = Game<skewed_tick.number>;

}  // namespace backstep::tally
