#pragma once

#include <array>

#include <backstep/state_diff.hpp>

#include "replay/replay_file.hpp"

// Reads and compares traces. A trace is a replay with a snapshot of every tick, so its states can
// be had without the game, or the platform, that computed them.

namespace backstep {

/// Whether the file has the inputs that lead to `tick` from the tick before.
bool has_tick(const ReplayFile& file, Tick tick);

/// Empty if the file has no snapshot of that very tick.
Expected<Buffer> snapshot_of(ReplayFile& file, Tick tick);

struct TraceComparison {
  enum class Verdict : std::uint8_t {
    agree,
    states_differ,
    inputs_differ,  ///< The two are not the same match from here on, so the states say nothing.
  };

  Verdict verdict = Verdict::agree;
  Tick first;      ///< Where the comparison began.
  Tick tick;       ///< The first that differs, or else the last that both have.
  StateDiff diff;  ///< Empty unless both files have the state of that tick.
  /// The low half of each file's digest, if a step gave different states.
  std::optional<std::pair<std::uint32_t, std::uint32_t>> digests;
};

constexpr std::string_view to_string(TraceComparison::Verdict verdict) {
  return std::array{"agree", "states_differ", "inputs_differ"}[std::size_t(verdict)];
}

/// Finds the first tick on which two traces or replays of one game differ. It stops at a gap.
Expected<TraceComparison> compare_traces(ReplayFile& a, ReplayFile& b, std::size_t max_fields);

}  // namespace backstep
