#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <backstep/game.h>
#include <backstep/types.hpp>

// What a client tells its game.

namespace backstep {

enum class ClientStatus : std::uint8_t {
  connecting,
  loading,       ///< Admitted, and waiting for the match's state.
  waiting,       ///< The state is there, but the clock has not started: players are missing.
  playing,       ///< Also for a spectator.
  held,          ///< The game has stopped the clock. Commands still go through.
  reconnecting,  ///< The last state stays, while the client finds its way back by itself.
  /// The match has ended, and its last tick is confirmed. But a client that came back after its
  /// room had closed has only the result, and whatever state it had before, if any.
  finished,
  closed,  ///< For good. The client's `error` says why.
};

constexpr std::string_view to_string(ClientStatus status) {
  return std::array{"connecting", "loading",      "waiting",  "playing",
                    "held",       "reconnecting", "finished", "closed"}[std::size_t(status)];
}

/// Each event is first `fired`, and later either `confirmed` or `cancelled`; each exactly once.
enum class EventStage : std::uint8_t { fired, confirmed, cancelled };

/// An event in its serialized form.
struct RawEvent {
  EventStage stage = EventStage::fired;
  std::uint32_t type = 0;
  std::uint64_t key = 0;
  Tick tick;
  std::int64_t age = 0;  ///< How many ticks ago it happened: start its sound that far in.
  std::size_t size = 0;
  std::array<std::uint8_t, BACKSTEP_MAX_EVENT_SIZE> storage;

  [[nodiscard]] Bytes payload() const { return {storage.data(), size}; }
};

enum class CommandId : std::uint64_t {};

/// What became of a command. Each gets exactly one receipt, unless the client closes first.
struct Receipt {
  CommandId command{};
  /// False if the match ended first; or if the seat or the epoch changed, so that nobody can say.
  bool landed = true;
  Tick tick;  ///< Where it landed; or the tick of a snapshot that already held it.
};

/// What the last update did to the states that the game has seen.
struct Correction {
  std::int64_t rollback_depth = 0;  ///< How many predicted ticks were thrown away.
  bool snapshot_loaded = false;     ///< The state was replaced, and may have jumped.
  bool new_epoch = false;           ///< The server lost ticks that were confirmed: time went back.
};

/// What a rollback changed: the state of the tick that was current before the last update, as the
/// game saw it then, and as it is now. Each is the flat state, or for a game without one the saved.
struct RawRevision {
  Tick tick;
  Bytes before;
  Bytes after;
};

struct TickRange {
  Tick first;
  Tick last;
};

/// A tick from the client's history. All of it lasts until the history is next read, or the next
/// update.
struct RawPastTick {
  Tick tick;
  Bytes state;                       ///< Serialized.
  const void* flat_state = nullptr;  ///< Null unless the game has one.
  const void* instance = nullptr;    ///< A second instance of the game, which holds that state.
  std::span<const RawEvent> events;  ///< Those of this tick, as `confirmed`.
};

/// A deliberate corruption, once it has happened.
struct Corruption {
  Tick tick;
  std::string field;
};

/// The counts are totals since the client was made.
struct ClientStats {
  Duration round_trip{};
  double loss = 0;              ///< The recent share of the server's datagrams that were lost.
  double input_delay = 0;       ///< In ticks, now.
  std::int64_t prediction = 0;  ///< How many ticks the current state is past the confirmed one.

  std::uint64_t frames = 0;          ///< Updates while the clock ran.
  std::uint64_t stalled_frames = 0;  ///< Those that could not show the tick that was due.
  std::uint64_t inputs = 0;          ///< This client's, on confirmed ticks.
  std::uint64_t late_inputs = 0;     ///< Those of them that missed their tick.

  std::uint64_t rollbacks = 0;
  double rollback_mean = 0;  ///< Their depth, in ticks.
  std::int64_t rollback_p99 = 0;
  std::int64_t rollback_max = 0;

  std::uint64_t desyncs = 0;
  std::uint64_t repaired_by_rollback = 0;
  std::uint64_t repaired_by_snapshot = 0;
  std::uint64_t reconnects = 0;

  std::uint64_t datagrams_sent = 0;
  std::uint64_t datagrams_received = 0;
  std::uint64_t datagrams_dropped = 0;  ///< Received, but damaged, forged or repeated.
  std::uint64_t bytes_sent = 0;         ///< UDP payload.
  std::uint64_t bytes_received = 0;
  std::uint64_t events_dropped = 0;  ///< Past the limit of 4,096 in one update, or unconfirmed.
};

/// Where an untyped client gets its inputs.
class InputSource {
 public:
  virtual ~InputSource() = default;

  /// Asked once for each of the client's seats on each new tick. `input` holds the seat's last.
  virtual void read(Seat seat, Tick tick, MutableBytes input) = 0;
};

}  // namespace backstep
