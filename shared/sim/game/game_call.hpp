#pragma once

#include <array>
#include <string_view>

#include <backstep/types.hpp>

namespace backstep {

/// The functions of the game table that a server calls. The numbers are stored in replays, so they
/// never change.
enum class GameCall : std::uint8_t {
  none = 0,  ///< The game's code was not running.
  load_data = 1,
  free_data = 2,
  create = 3,
  destroy = 4,
  start = 5,
  step = 6,
  state_capacity = 7,
  save = 8,
  load = 9,
  predict_input = 10,
  merge_input = 11,
  check_input = 12,
};

/// The enumerator's name. The number may be untrusted.
constexpr std::string_view to_string(GameCall call) {
  constexpr std::array names{"none",          "load_data",   "free_data",      "create", "destroy",
                             "start",         "step",        "state_capacity", "save",   "load",
                             "predict_input", "merge_input", "check_input"};
  return std::size_t(call) < names.size() ? names[std::size_t(call)] : "unknown";
}

/// A call into a game that crashed, threw or never returned, after a match's last sealed tick.
struct FatalCall {
  GameCall call = GameCall::none;
  /// Whether it came in playing the next tick, whose record `argument` then is. Otherwise that is
  /// the input that was checked or predicted from, or the earlier and the later one of a merge.
  bool in_tick = false;
  Buffer argument;
};

}  // namespace backstep
