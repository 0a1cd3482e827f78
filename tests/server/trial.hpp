#pragma once

#include <csignal>
#include <cstdlib>
#include <stdexcept>

#include <backstep/game.hpp>

namespace backstep::testing {

/// A game that does what the server's commands tell it to.
struct Trial {
  static constexpr GameInfo info{.name = "trial", .max_players = 4};

  struct Input {
    std::uint8_t noise;
    BACKSTEP_FIELDS(noise);
  };
  struct State {
    std::uint64_t mix;
    std::uint8_t rank;  ///< The roster's word on the last to join.
    BACKSTEP_FIELDS(mix, rank);
  };
  /// Its numbers are letters, so that a test can send one as text.
  struct Command {
    enum class Order : std::uint8_t { finish = 'f', fail = 't' } order;
    BACKSTEP_FIELDS(order);
  };
  struct Result {
    std::uint8_t rank;
    BACKSTEP_FIELDS(rank);
  };

  /// Lets a test's clients, which step on its thread, compute something else than its server.
  static inline thread_local std::uint8_t bias = 0;

  static void start(State& state, const Setup& /*setup*/) { state = {}; }

  static void step(State& state, Frame<Trial>& frame) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
    static const bool is_doomed = std::getenv("TRIAL_IS_DOOMED") != nullptr;
    if (is_doomed && frame.tick() == Tick{20}) std::raise(SIGKILL);

    for (const Player player : frame.joins()) {
      if (!player.trusted.empty()) state.rank = player.trusted.front();
    }
    for (const Seat seat : frame.seats()) state.mix = state.mix * 31 + frame.input(seat).noise;
    state.mix += bias;
    for (const auto& sent : frame.commands()) {
      if (sent.command.order == Command::Order::fail) throw std::runtime_error("as\nordered");
      frame.finish({state.rank});
    }
  }
};

}  // namespace backstep::testing
