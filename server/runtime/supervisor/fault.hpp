#pragma once

#include <array>
#include <string>

#include "sim/game/game_call.hpp"

namespace backstep {

/// What went wrong in a worker, as far as it concerns one room.
struct Fault {
  enum class Cause : std::uint8_t {
    threw,    ///< The game threw, or broke a limit. Its worker goes on.
    crashed,  ///< The process died of a fault's signal, or exited.
    hung,
    out_of_memory,
    killed,  ///< From outside, or for a reason that is no game's.
  };

  Cause cause = Cause::crashed;
  std::string signal;  ///< That ended the process, if one did.
  FatalCall call;
  std::string message;  ///< Of what was thrown.

  /// As a sentence. `tick` is the one that the room was to play next.
  [[nodiscard]] std::string describe(Tick tick) const;
};

constexpr std::string_view to_string(Fault::Cause cause) {
  return std::array{"threw", "crashed", "hung", "out_of_memory", "killed"}[std::size_t(cause)];
}

/// Decides what a room's faults mean for it. Any fault may be a neighbour's doing, so the first
/// only earns the room a worker of its own, where it makes the same call again. One there is its
/// own.
class FaultRecord {
 public:
  enum class Verdict : std::uint8_t { blameless, isolate, guilty };

  /// For a fault in the room's own call, or in a worker that had no other room.
  Verdict judge(Fault::Cause cause, Tick tick);

  [[nodiscard]] bool is_on_probation() const { return is_on_probation_; }

 private:
  bool is_on_probation_ = false;
  Tick killed_at_;
  int kills_ = 0;  ///< At that tick.
};

}  // namespace backstep
