#pragma once

// Finds nondeterminism in a game, with no network. Link backstep::testing, and in any test:
//
//     const auto report = backstep::check<Pong>({.seed = 7});
//     ASSERT_TRUE(report) << report.error().message;
//     EXPECT_FALSE(report->finding) << backstep::to_string(*report->finding);
//
// Only one instance of the game exists at a time, so a game in globals can be checked too.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/game/table.hpp>
#include <backstep/game_defaults.hpp>
#include <backstep/state_diff.hpp>
#include <backstep/types.hpp>

namespace backstep {

/// Which match to play. Its inputs are generated, unless `replay` is given.
struct CheckOptions {
  static constexpr std::int64_t default_seconds = 60;
  static constexpr std::uint32_t default_players = 4;

  std::string match_options;  ///< "key=value,..."
  std::uint64_t seed = 1;     ///< Of the match, and of all that its players do.

  /// The most to play. By default `default_seconds` of play, or all of `replay` up to its first
  /// gap.
  std::optional<std::int64_t> ticks;

  /// How many seats to fill; by default `default_players`, or as near as the game allows. The
  /// game's `min_players` join on tick 1 and the others soon after. In the last quarter, players
  /// leave and are replaced.
  std::optional<std::uint32_t> players;

  /// Plays random inputs even if the game has a bot.
  bool random_inputs = false;

  /// A replay or a trace, whose options, first state and inputs are played.
  std::string replay;

  /// Where the game's `Data` lies.
  std::string data_folder = game_defaults::data_folder;

  /// Keeps the trace in this file, for `backstep diff A B`. A trace is a replay with the state of
  /// every tick, and is limited to 2 GiB.
  std::string trace;
};

/// What the match that was played contained.
struct Coverage {
  std::int64_t ticks = 0;  ///< Fewer than were asked for if the game finished, or held for good.
  std::int64_t joins = 0;
  std::int64_t leaves = 0;
  std::int64_t commands = 0;
};

/// A way of playing the match again. Each is held against the first run, which played it as a
/// server does: straight through, with warm caches.
enum class Experiment : std::uint8_t {
  repeat,          ///< Straight through, from the loaded first state.
  cold_cache,      ///< Before every tick, the instance loads what it has just saved.
  rollback,        ///< Before every tick, 1 to 8 ticks are mispredicted and rolled back.
  fresh_instance,  ///< Every tick is stepped by a new instance.
  fresh_process,   ///< Every tick is stepped by a new process. Only `backstep check` does this.
};

/// The enumerator's name.
std::string_view to_string(Experiment experiment);

/// The first tick that did not come out the same every time.
struct Nondeterminism {
  Tick tick;
  std::vector<Experiment> found_by;  ///< All that differed on that tick; at least one.

  /// `a` is the first run's value, and `b` that of the first experiment in `found_by`.
  StateDiff diff;
  /// In place of `diff`, if the game threw, crashed or refused its own state in that experiment.
  std::string failure;
};

/// A few lines for a person: the tick, the experiments, what to look for, and the fields.
std::string to_string(const Nondeterminism& finding);

/// What check() did, and found.
struct CheckReport {
  Coverage coverage;
  std::optional<Nondeterminism> finding;  ///< Nothing if every experiment agreed on every tick.
};

/// Plays a match, and then again in each Experiment but `fresh_process`. An error means that the
/// match could not be played even once. Unless the trace is kept, it goes to a temporary file.
Expected<CheckReport> check(const BackstepGame& game, const CheckOptions& options = {});

/// The same for a typed game.
template <class G>
Expected<CheckReport> check(const CheckOptions& options = {}) {
  return check(game_table<G>(), options);
}

/// Plays the match once, and writes `options.trace`. This is all that a program for another
/// platform needs to call.
Expected<Coverage> write_trace(const BackstepGame& game, const CheckOptions& options);

}  // namespace backstep
