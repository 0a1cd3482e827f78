#pragma once

#include <string>
#include <variant>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/game/parts.hpp>
#include <backstep/match_end.hpp>

#include "sim/match/desync.hpp"
#include "transport/connection/close_reason.hpp"
#include "transport/datagram.hpp"

namespace backstep {
namespace room_event {

/// The clock is about to run. Every sealed tick of the match follows this.
struct MatchStarted {
  MatchSetup setup;
  Buffer snapshot;
  bool resumed = false;
};

struct PlayerJoined {
  Tick tick;
  Seat seat;
  PlayerId player{};
};

struct PlayerLeft {
  Tick tick;
  Seat seat;
  PlayerId player{};
  LeaveReason reason = LeaveReason::quit;
};

/// Also for a match that a backend planned and nobody came to, which has no MatchStarted.
struct MatchEnded {
  static constexpr std::size_t max_players = 4096;

  MatchId match{};
  MatchEnd end;
  std::uint64_t hash = 0;             ///< Of the last state.
  std::vector<PlayerJoined> players;  ///< Everyone who played, up to the limit.
  std::string failure;                ///< What went wrong, if the game failed.
};

/// The room could not load its data or start a match, and closes.
struct RoomFailed {
  Error error;
};

/// A client was refused, left, or fell silent. A message that came from the client is untrusted.
struct ConnectionEnded {
  PlayerId player{};
  Address address;
  CloseReason reason;
};

/// Desyncs of one client that were counted but not investigated, as it has had too many.
struct DesyncsRepeated {
  PlayerId player{};
  std::optional<Seat> seat;
  std::uint64_t count = 0;
};

}  // namespace room_event

/// A plain value, which may move to another thread.
using RoomEvent =
    std::variant<room_event::MatchStarted, room_event::PlayerJoined, room_event::PlayerLeft,
                 room_event::MatchEnded, room_event::RoomFailed, room_event::ConnectionEnded,
                 room_event::DesyncsRepeated, Desync>;

/// A tick that has been stepped and hashed, and not yet sent. The bytes last for the call.
struct SealedTick {
  Tick tick;
  Bytes record;
  std::uint64_t digest = 0;
  std::uint64_t hash = 0;
  Bytes snapshot;
  Duration lateness{};  ///< How long after its deadline the room got to it; usually zero.
};

/// Hears all that happens in one room, on the room's thread. It must not call the room.
class RoomObserver {
 public:
  virtual ~RoomObserver() = default;
  virtual void on_event(RoomEvent /*event*/) {}
  /// Just before the step whose on_sealed() follows, for whoever times steps.
  virtual void on_sealing() {}
  virtual void on_sealed(const SealedTick& /*tick*/) {}
};

/// Running totals over all of a host's rooms.
struct HostCounters {
  std::uint64_t ticks = 0;
  std::uint64_t inputs = 0;       ///< One for each occupied seat on each tick.
  std::uint64_t late_inputs = 0;  ///< Those of them that were filled in.
  std::uint64_t digests_compared = 0;
  std::uint64_t snapshots_sent = 0;
  DropCounts drops;
};

}  // namespace backstep
