#pragma once

#include <deque>

#include <backstep/math/random.hpp>

#include "sim/match/match.hpp"

namespace backstep {

/// Stands in for a room and its players: makes up the ticks of a match, as a server could have
/// sealed them. The same plan and states give the same ticks on every platform, if the bot does.
class TickGenerator {
 public:
  struct Plan {
    std::uint64_t seed = 0;
    std::uint32_t players = 1;
    Tick leaves_from;  ///< Not from the start, because a leave ends many a game.
    bool use_bot = true;
  };

  /// `match` must outlive it.
  TickGenerator(const Match& match, const Plan& plan);

  /// The record of the match's next tick, which lasts until the next call. Nothing if the game
  /// holds the clock for a command that nobody sends.
  Expected<std::optional<Bytes>> next();

 private:
  [[nodiscard]] const LoadedGame& game() const { return match_->instance().game(); }
  void choose_leaves();
  void choose_joins();
  Expected<> play(Seat seat, SeatInputs& inputs);
  void send(std::uint8_t seat, Bytes command);

  const Match* match_;
  Plan plan_;
  Random random_;
  Random presence_random_;  ///< Apart, as only some games draw from it.
  std::uint64_t last_player_ = 0;
  TickMessages messages_;
  std::deque<Buffer> payloads_;
  std::size_t command_bytes_ = 0;
  Buffer record_;
};

}  // namespace backstep
