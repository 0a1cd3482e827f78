#pragma once

#include <array>

#include "replay/replay_player.hpp"
#include "sim/match/desync.hpp"
#include "sim/state/diff.hpp"

namespace backstep {

/// What the two sides' states had to say about a desync.
enum class Finding : std::uint8_t {
  fields_differ,
  states_equal,      ///< The client's digest was wrong, yet it sent the server's state.
  no_client_state,   ///< The client sent none.
  bad_client_state,  ///< What it sent does not decompress, or is too large.
  no_server_state,   ///< It had left the history. See complete_from_replay().
};

constexpr std::string_view to_string(Finding finding) {
  return std::array{"fields_differ", "states_equal", "no_client_state", "bad_client_state",
                    "no_server_state"}[std::size_t(finding)];
}

struct Diagnosis {
  Finding finding = Finding::fields_differ;
  StateDiff diff;  ///< `a` is the server's value, and `b` the client's.
  /// Equal for repeats of one fault, in any match: a hash of the game, both builds, the cause, and
  /// the paths of the first differing fields without their indices. `max_fields` has no part in it.
  std::uint64_t signature = 0;
};

/// Compares the two states. It takes time and memory in proportion to the largest state that any
/// game may have, whatever the client sent, so keep it off the tick. `schema` is the state's.
Diagnosis diagnose(const GameIdentity& game, const Schema& schema, const Desync& desync,
                   std::size_t max_fields = 16);

/// Fills in the inputs and the server's snapshots from the replay of the same match.
Expected<> complete_from_replay(Desync& desync, ReplayPlayer& player);

/// What this build computes for the tick of a desync.
struct Rerun {
  bool agrees_with_server = false;
  bool agrees_with_client = false;
  Buffer state;
};

/// Steps `match`, from create_match_for(), once from the last agreed snapshot.
Expected<Rerun> rerun(Match& match, const Desync& desync);

}  // namespace backstep
