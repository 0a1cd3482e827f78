#include <array>
#include <random>

#include "tools/check/experiment_runner.hpp"

namespace backstep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t fields_listed = 16;

struct ExperimentText {
  std::string_view name;
  std::string_view likely_cause;
};

constexpr std::array<ExperimentText, 5> experiment_texts{{
    {"repeat",
     "A plain second run differs: look for a static, rand(), a clock, an order by address, or "
     "something that `start` sets up and `load` does not."},
    {"cold_cache",
     "Saving and loading changes the next tick: look for a stale cache, or a `load` that does not "
     "restore exactly what was saved."},
    {"rollback",
     "A rollback does not undo everything: look for a cache or a member that outlives the "
     "restoring of a state."},
    {"fresh_instance",
     "A new instance differs: look for a member that `save` or `load` forgets, or a cache that "
     "changes a result."},
    {"fresh_process",
     "Only a new process differs: look for a global or a cache that earlier ticks fill in, or a "
     "pointer in the saved state."},
}};

/// A new folder among the system's temporary files, which is removed with all that is in it.
class TemporaryFolder {
 public:
  TemporaryFolder() = default;
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    if (std::error_code ignored; !path_.empty()) fs::remove_all(path_, ignored);
  }

  Expected<fs::path> create() {
    std::error_code error;
    fs::path path = fs::temp_directory_path(error);
    path /= "backstep-check-" + std::to_string(std::random_device{}());
    if (error || !fs::create_directory(path, error)) {
      return Error{ErrorCode::io, "cannot make a temporary folder: " + error.message()};
    }
    return path_ = path;
  }

 private:
  fs::path path_;
};

/// Keeps the earliest deviation, and every experiment that had one on that tick.
Expected<> note(ExperimentRunner& runner, Experiment experiment, const Deviation& deviation,
                std::optional<Nondeterminism>& finding) {
  if (!finding || deviation.tick < finding->tick) {
    Expected<StateDiff> diff = runner.diff(deviation, fields_listed);
    if (!diff) return diff.error();
    finding = {.tick = deviation.tick, .diff = *std::move(diff), .failure = deviation.failure};
  }
  finding->found_by.push_back(experiment);
  return {};
}

}  // namespace

std::string_view to_string(Experiment experiment) {
  return experiment_texts[std::size_t(experiment)].name;
}

std::string_view likely_cause(Experiment experiment) {
  return experiment_texts[std::size_t(experiment)].likely_cause;
}

std::string to_string(const Nondeterminism& finding) {
  std::string text = "Tick " + std::to_string(finding.tick.number) + " differs in:";
  for (const Experiment experiment : finding.found_by) (text += ' ') += to_string(experiment);
  (text += ".\n") += likely_cause(finding.found_by.front());
  if (!finding.failure.empty()) text += "\n  " + finding.failure;
  for (const FieldDiff& field : finding.diff.fields) {
    text += "\n  " + field.path + ": " + field.a + ", then " + field.b;
    if (field.unit.empty()) continue;
    text += " (" + std::to_string(field.distance) + ' ' + std::string(field.unit) + ')';
  }
  return text;
}

Expected<CheckReport> check(const BackstepGame& game, CheckOptions options,
                            const FreshProcesses& fresh_processes) {
  TemporaryFolder folder;
  const Expected<fs::path> scratch = folder.create();
  if (!scratch) return scratch.error();
  if (options.trace.empty()) options.trace = (*scratch / "trace").string();
  const Expected<Coverage> coverage = write_trace(game, options);
  if (!coverage) return coverage.error();
  if (coverage->ticks == 0) {
    return Error{ErrorCode::invalid_argument, "the match has no tick to check"};
  }
  Expected<ExperimentRunner> runner =
      ExperimentRunner::open(game, options.data_folder, options.trace);
  if (!runner) return runner.error();

  CheckReport report{.coverage = *coverage};
  for (const Experiment experiment :
       {Experiment::repeat, Experiment::cold_cache, Experiment::rollback,
        Experiment::fresh_instance, Experiment::fresh_process}) {
    const bool in_process = experiment != Experiment::fresh_process;
    if (!in_process && !fresh_processes) continue;
    const Tick last = report.finding ? report.finding->tick : runner->last_tick();
    const Outcome outcome =
        in_process ? runner->run(experiment, last) : fresh_processes(options.trace, last, *scratch);
    if (!outcome) return outcome.error();
    if (!*outcome) continue;
    if (auto noted = note(*runner, experiment, **outcome, report.finding); !noted)
      return noted.error();
  }
  return report;
}

Expected<CheckReport> check(const BackstepGame& game, const CheckOptions& options) {
  return check(game, options, {});
}

}  // namespace backstep
