#pragma once

#include <cstdint>

namespace backstep {

/// Where a room is in its life. A phase may have a deadline, whose meaning is given here.
///
///     loading ─► opening ─► waiting ─► playing ─► ending ─► ended ─► closing ─► closed
///        │          ▲                     ▲                   │
///        │          └─────────────────────│──── a rematch ────┘
///        ├─► resuming ────────────────────┘
///        └◄► standing_by
///
/// That is the usual course; can_follow() has the short cuts.
enum class RoomPhase : std::uint8_t {
  loading,      ///< The game's data, and any checkpoint, are being loaded. The room fails at the
                ///< deadline.
  standing_by,  ///< Another server is about to hand the match over.
  opening,      ///< A new match is being made and stored. The room fails at the deadline.
  waiting,      ///< The match waits for its players: for all whom it expects, until the deadline.
  resuming,     ///< The same, for a match from a checkpoint that has players seated.
  playing,      ///< The match's clock has started, though the game may hold it.
  ending,       ///< The match is over, and its result is on its way to the disk.
  ended,        ///< The players are told the result. They may stay until the deadline.
  closing,  ///< The room has been stopped. Its clients have until the deadline to hear the result.
  closed,   ///< Every connection has been closed.
};

constexpr bool can_follow(RoomPhase before, RoomPhase next) {
  using enum RoomPhase;
  switch (next) {
    case loading:
      return before == standing_by;
    case standing_by:
    case resuming:
      return before == loading;
    case opening:
      return before == loading || before == ended;
    case waiting:
      return before == opening || before == loading;
    case playing:
      return before == waiting || before == resuming;
    case ending:
      return before == waiting || before == resuming || before == playing;
    case ended:
      return before == ending;
    case closing:
      return before == ended;
    case closed:
      return before != closed;
  }
  return false;
}

/// Whether the room has a match that is known to others, and has not ended.
constexpr bool has_live_match(RoomPhase phase) {
  return phase >= RoomPhase::waiting && phase <= RoomPhase::playing;
}

}  // namespace backstep
