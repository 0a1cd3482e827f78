#pragma once

#include <functional>

#include <backstep/testing.hpp>

#include "replay/replay_file.hpp"
#include "sim/match/match.hpp"

namespace backstep {

/// The tick on which an experiment first left the trace, and what it got in its place.
struct Deviation {
  Tick tick;
  Buffer state;
  std::string failure;  ///< If the game failed, and so there is no state.
};

/// Nothing if the experiment agreed with the trace. An error is the trace's, never the game's.
using Outcome = Expected<std::optional<Deviation>>;

/// Runs experiments on a game against its trace. No two instances are ever alive at once.
class ExperimentRunner {
 public:
  /// One tick, with all that it takes to step it alone.
  struct Sample {
    Tick tick;
    Bytes before;  ///< The snapshot of the tick before.
    StoredTick stored;
  };

  /// Loads the game's data, but runs none of its other code.
  static Expected<ExperimentRunner> open(const BackstepGame& game, const std::string& data_folder,
                                         const std::filesystem::path& trace);

  /// Runs any experiment but `fresh_process`, through the tick `last`.
  Outcome run(Experiment experiment, Tick last);

  /// Hands `attempt` each tick through `last`, until one deviates.
  Outcome each_sample(Tick last, const std::function<Outcome(const Sample&)>& attempt);
  /// Steps one tick in a new instance. It does not touch the trace, so it may follow a fork.
  [[nodiscard]] std::optional<Deviation> step_alone(const Sample& sample) const;

  [[nodiscard]] Tick last_tick() const { return trace_.last_tick(); }
  /// The trace's state against the deviant one.
  Expected<StateDiff> diff(const Deviation& deviation, std::size_t max_fields);

 private:
  /// Plays a tick, after whatever the experiment does to the instance first.
  using Advance = std::function<Expected<>(Match&, Bytes record)>;

  ExperimentRunner(GameHandle game, GameData data, ReplayFile trace)
      : game_(std::move(game)), data_(std::move(data)), trace_(std::move(trace)) {}
  [[nodiscard]] Expected<Match> resume(Bytes snapshot) const;
  Outcome play_through(Tick last, const Advance& advance);

  GameHandle game_;
  GameData data_;
  ReplayFile trace_;
};

/// Runs the `fresh_process` experiment on a trace, through a tick. `scratch` is an empty folder.
using FreshProcesses = std::function<Outcome(const std::filesystem::path& trace, Tick last,
                                             const std::filesystem::path& scratch)>;

/// The public check(), with the one experiment that takes a program's help, unless that is empty.
Expected<CheckReport> check(const BackstepGame& game, CheckOptions options,
                            const FreshProcesses& fresh_processes);

/// What a fault that this experiment is the first to find tends to be, as a sentence.
std::string_view likely_cause(Experiment experiment);

}  // namespace backstep
