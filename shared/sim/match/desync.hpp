#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "sim/match/match_setup.hpp"

namespace backstep {

/// The numbers are stored in reports, so they never change.
enum class DesyncCause : std::uint8_t {
  transient = 0,     ///< Resimulating cured it: something outside the state and inputs interfered.
  reproducible = 1,  ///< The client's build computes something else from the same state and inputs.
  unreported = 2,    ///< The client's digests stayed wrong, and it sent no report.
};

constexpr std::string_view to_string(DesyncCause cause) {
  return std::array{"transient", "reproducible", "unreported"}[std::size_t(cause)];
}

/// What the match's other clients made of the same tick.
struct Votes {
  std::uint32_t with_server = 0;
  std::uint32_t with_client = 0;  ///< They reported the same wrong digest.
  std::uint32_t with_neither = 0;

  [[nodiscard]] bool server_is_odd_one_out() const { return with_server == 0 && with_client > 0; }
};

/// The evidence of one desync, as a room gathered it. All that came from the client is untrusted.
struct Desync {
  MatchSetup match;
  PlayerId player{};
  std::optional<Seat> seat;  ///< Nothing for a spectator.
  Tick tick;                 ///< The first that differs.
  DesyncCause cause = DesyncCause::transient;
  std::string client_build;
  std::uint64_t server_digest = 0;
  std::uint64_t client_digest = 0;
  Votes votes;

  Buffer record;  ///< The tick's inputs.
  /// The server's snapshots of the tick before, and of the tick. Both are empty if they had
  /// already left the room's history; the match's replay still leads to them.
  Buffer agreed_snapshot;
  Buffer server_snapshot;
  /// The client's serialized state of the tick, as a zstd frame. Empty if it never came.
  Buffer client_upload;
};

}  // namespace backstep
