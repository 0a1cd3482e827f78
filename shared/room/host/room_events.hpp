#pragma once

#include <string>
#include <variant>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/game/parts.hpp>
#include <backstep/match_end.hpp>

#include "room/host/checkpoint.hpp"
#include "sim/game/data_files.hpp"
#include "sim/match/desync.hpp"
#include "transport/connection/close_reason.hpp"
#include "transport/datagram.hpp"
#include "transport/handshake/admission.hpp"

namespace backstep {
namespace room_event {

/// A new match has been made. Nobody learns of it until it is stored.
struct MatchOpened {
  RoomRecord room;
  Buffer snapshot;
  std::size_t memory = 0;  ///< The most that it may take.
  DataFiles data_files;
};

/// That match has been stored, and so its id may be given out. It is now owed one MatchEnded.
struct MatchAnnounced {
  MatchId match{};
};

/// That match will not be announced after all, and is owed no result.
struct MatchDiscarded {
  MatchId match{};
};

/// A match goes on from its checkpoint.
struct MatchRecovered {
  MatchSetup setup;
  Tick tick;
  std::uint64_t digest = 0;
  std::uint64_t hash = 0;
  std::size_t memory = 0;
  Tick snapshot_tick;  ///< Of the checkpoint.
  DataFiles data_files;
};

/// The room has played a provisional checkpoint, and takes clients.
struct StandingBy {};

/// The room has let go of its match and its clients, for another server to go on.
struct Departed {
  std::optional<Duration> next_tick_in;  ///< For the checkpoint.
};

/// A match cannot go on from its checkpoint. This stands for its MatchEnded.
struct MatchSetAside {
  MatchId match{};
  Tick tick;
  Error why;
};

/// The record of a room whose match has not ended is now this.
struct RoomChanged {
  RoomRecord room;
};

/// The clock is about to run. Every tick that is sealed from now on follows this.
struct MatchStarted {
  MatchSetup setup;
  Tick tick;
  Buffer snapshot;
  bool resumed = false;
};

/// A command from the server itself is now the last of `waiting`.
struct CommandQueued {
  Tick sealed;
  std::size_t waiting = 0;
  Buffer payload;
};

/// Something other than the match's own steps had changed its state, which has been put back.
struct StateRestored {
  MatchId match{};
  Tick tick;
};

/// A client is about to be welcomed to a match.
struct ClientPlaced {
  std::uint64_t admission = 0;  ///< Its serial.
  Redial redial;                ///< What leads back to that place.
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

/// Also for a match that never started. No client is told of the end until it is stored.
struct MatchEnded {
  MatchId match{};
  MatchEnd end;
  std::uint64_t hash = 0;  ///< Of the last state.
  std::vector<Participant> players;
  std::string failure;                  ///< What went wrong, if the game failed.
  std::optional<FatalCall> fatal_call;  ///< For whoever knows it to add.
};

/// The room could not load its data or start a match, and closes.
struct RoomFailed {
  Error error;
};

/// A client was refused, left, or fell silent. A message that came from the client is untrusted.
struct ConnectionEnded {
  std::uint64_t admission = 0;  ///< Its serial.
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
    std::variant<room_event::MatchOpened, room_event::MatchAnnounced, room_event::MatchDiscarded,
                 room_event::MatchRecovered, room_event::MatchSetAside, room_event::RoomChanged,
                 room_event::MatchStarted, room_event::CommandQueued, room_event::StateRestored,
                 room_event::ClientPlaced, room_event::PlayerJoined, room_event::PlayerLeft,
                 room_event::MatchEnded, room_event::RoomFailed, room_event::ConnectionEnded,
                 room_event::DesyncsRepeated, room_event::StandingBy, room_event::Departed, Desync>;

/// A tick that has been stepped and hashed, and not yet sent. The bytes last for the call.
struct SealedTick {
  Tick tick;
  Bytes record;
  std::uint64_t digest = 0;
  std::uint64_t hash = 0;
  Bytes snapshot;
  Duration lateness{};  ///< How long after its deadline the room got to it; usually zero.
  bool stops_clock =
      false;  ///< Its step held or finished the match, which its snapshot cannot redo.
};

/// Hears all that happens in one room, on the room's thread. It must not call the room.
class RoomObserver {
 public:
  virtual ~RoomObserver() = default;
  virtual void on_event(RoomEvent /*event*/) {}
  /// Just before the game plays a tick, for whoever times or blames it. Unless the game fails,
  /// on_sealed() follows.
  virtual void on_stepping(Bytes /*record*/) {}
  virtual void on_sealed(const SealedTick& /*tick*/) {}

  /// Whether the last MatchOpened or MatchEnded would survive a power cut; nothing while that is
  /// still being seen to. Only a MatchOpened can fail.
  [[nodiscard]] virtual std::optional<Expected<>> stored() const { return Expected<>{}; }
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
