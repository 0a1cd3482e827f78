#pragma once

#include <backstep/game.hpp>

/// A tug of war, in the words of release 0.1.0's manual. It must go on compiling as it is.
struct Tug {
  static constexpr backstep::GameInfo info{
      .name = "tug", .version = 1, .tick_rate = 60, .min_players = 2, .max_players = 2};

  struct Input {
    std::int8_t pull = 0;
    backstep::Press heave;
    BACKSTEP_FIELDS(pull, heave);
  };
  struct State {
    backstep::Vec2 knot;
    std::int32_t slack = 0;  ///< Ticks to go, once both players have shouted.
    backstep::InlineVector<std::uint8_t, 2> shouts;
    backstep::Random random;
    BACKSTEP_FIELDS(knot, slack, shouts, random);
  };
  struct Command {
    std::uint8_t shout = 0;
    BACKSTEP_FIELDS(shout);
  };
  struct Event {
    std::uint8_t shout = 0;
    BACKSTEP_FIELDS(shout);
  };
  struct Result {
    std::int32_t noise = 0;
    BACKSTEP_FIELDS(noise);
  };

  static backstep::Expected<> start(State& state, const backstep::Setup& setup) {
    const auto slack = setup.options().integer("slack", 600, 1, 600);
    if (!slack) return slack.error();
    state.slack = static_cast<std::int32_t>(*slack);
    state.random = backstep::Random(setup.seed());
    return {};
  }

  static void step(State& state, backstep::Frame<Tug>& frame) {
    for (const backstep::Seat seat : frame.seats()) {
      const Input input = frame.input(seat);
      const int side = seat.index == 0 ? -1 : 1;
      state.knot.x = clamp(state.knot.x + sign(backstep::Fixed(input.pull)) * side / 4, -30, 30);
      if (input.heave) state.knot.y = state.random.fraction();
    }
    for (const auto& [seat, command] : frame.commands()) {
      if (!seat || state.shouts.size() == 2) continue;
      state.shouts.push_back(command.shout);
      frame.emit(seat->index, Event{command.shout});
    }
    if (state.shouts.size() == 2 && --state.slack == 0) {
      frame.finish(Result{state.shouts[0] + state.shouts[1]});
    }
  }

  static Input bot(const State& /*state*/, backstep::Bot<Tug>& bot) {
    return {.pull = 1, .heave = bot.seed() % 8 == 0};
  }
};
