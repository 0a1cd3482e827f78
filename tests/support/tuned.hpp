#pragma once

#include <csignal>
#include <stdexcept>

#include <backstep/game.hpp>
#include <backstep/math/fnv.hpp>

namespace backstep::testing {

/// A game whose data is the first digit of "rules.txt" and, if there is one, of "maps/bonus.txt".
struct Tuned {
  static constexpr GameInfo info{.name = "tuned", .tick_rate = 10, .max_players = 2};
  /// The tick on which a build with a fault fails.
  static constexpr Tick fatal_tick{131};

  struct Data {
    std::int64_t gain = 0;
    std::int64_t bonus = 0;
    /// "skew", "throw" or "kill", from "code.txt". The fingerprint leaves it out, so that copies of
    /// one module can stand for builds whose code differs.
    std::string code;

    Expected<> load(const DataSource& source) {
      const Expected<std::string> rules = source.read("rules.txt");
      if (!rules) return rules.error();
      gain = rules->at(0) - '0';
      if (gain < 0 || gain > 9) return Error{ErrorCode::damaged, "the gain is not a digit"};
      if (const auto text = source.read("./maps/bonus.txt")) bonus = text->at(0) - '0';
      if (const auto text = source.read("code.txt")) code = *text;
      return {};
    }
    [[nodiscard]] std::uint64_t fingerprint() const { return Fnv64{}.add(gain).add(bonus).value(); }
  };
  struct Input {
    std::uint8_t amount = 0;
    BACKSTEP_FIELDS(amount);
  };
  struct State {
    std::int64_t total = 0;
    BACKSTEP_FIELDS(total);
  };

  static void start(State& /*state*/, const Setup& /*setup*/) {}

  static void step(State& state, Frame<Tuned>& frame) {
    const Data& data = frame.data();
    state.total += data.gain + data.bonus;
    if (data.code == "skew" && frame.tick() >= Tick{20}) ++state.total;
    if (frame.tick() != fatal_tick) return;
    if (data.code == "throw") throw std::runtime_error("out of tune");
    // Unlike a real fault, this leaves no core file, and no sanitizer catches it.
    if (data.code == "kill") static_cast<void>(std::raise(SIGKILL));
  }
};

}  // namespace backstep::testing
