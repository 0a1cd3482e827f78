#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/match/tick_inputs.hpp"

namespace backstep {

/// Whether an untrusted tick is one that a match could reach, in nine years at the fastest rate.
/// Arithmetic on such ticks, and on their durations, cannot overflow.
constexpr bool is_plausible(Tick tick) { return tick.number >= 0 && tick.number < (1LL << 36); }

/// How a step left the match's clock and doors.
struct MatchFlags {
  bool held = false;
  bool joins_closed = false;
  bool finished = false;
};

/// All that a match needs besides the game's state to go on from a sealed tick. A snapshot is a
/// saved timeline followed by the serialized state; replays store it, so its format is frozen.
class Timeline {
 public:
  explicit Timeline(const BackstepGame& game);

  [[nodiscard]] Tick tick() const { return tick_; }
  /// Vouches for the state of every tick up to this one.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] MatchFlags flags() const { return flags_; }
  [[nodiscard]] const SeatInputs& inputs() const { return inputs_; }
  /// This tick's messages: views into the record last given to open(). Empty after load().
  [[nodiscard]] const TickMessages& messages() const { return messages_; }

  /// Who sits in an occupied seat.
  [[nodiscard]] PlayerId player(Seat seat) const { return players_[seat.index]; }
  /// How many commands have landed from a seat, under all of its players.
  [[nodiscard]] std::uint32_t commands_landed(Seat seat) const { return commands_[seat.index]; }

  /// Starts afresh at `tick`, with nobody seated. Follow it with close().
  void reset(Tick tick);
  /// Moves on to the next tick. False if the record is damaged, which leaves the timeline useless.
  [[nodiscard]] bool open(Bytes record);
  /// Takes what the tick's step asked for, and chains the hash of its state into the digest.
  void close(MatchFlags asked, std::uint64_t state_hash);

  [[nodiscard]] std::size_t saved_size() const;
  [[nodiscard]] std::size_t max_saved_size() const;
  /// Writes saved_size() bytes.
  void save(MutableBytes out) const;
  /// Loads the timeline at the start of an untrusted snapshot, and returns the state that follows.
  [[nodiscard]] std::optional<Bytes> load(Bytes snapshot);

 private:
  const BackstepGame* game_;
  Tick tick_;
  std::uint64_t digest_ = 0;
  MatchFlags flags_;
  SeatInputs inputs_;
  TickMessages messages_;
  std::vector<PlayerId> players_;
  std::vector<std::uint32_t> commands_;
};

/// A snapshot as far as it can be read without the game.
struct SnapshotView {
  Tick tick;
  std::uint64_t digest = 0;
  Bytes state;
};

/// Nothing if the bytes are too short to be a snapshot.
std::optional<SnapshotView> view_snapshot(Bytes snapshot);

inline constexpr std::size_t max_snapshot_size = BACKSTEP_MAX_STATE_SIZE + (16 << 10);

}  // namespace backstep
