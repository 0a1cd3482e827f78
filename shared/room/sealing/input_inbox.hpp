#pragma once

#include <array>
#include <optional>
#include <vector>

#include "protocol/input_ring.hpp"
#include "sim/game/loaded_game.hpp"

namespace backstep {

/// How far past the open tick a client may send inputs: a second more than any honest one needs.
inline std::int64_t input_horizon(const BackstepGame& game) {
  return std::int64_t{game.tick_rate} + game.tolerance;
}

/// One seat's inputs on their way into ticks.
class InputInbox {
 public:
  explicit InputInbox(const LoadedGame& game);

  /// Takes an input for a tick that is `due` then; `never` if the clock does not say. The first
  /// for a tick stands. If its tick is sealed already, its presses are carried into the next ticks.
  void offer(Tick tick, Bytes input, Tick open, Instant due, Instant now);

  [[nodiscard]] bool has(Tick tick) const { return newest_ >= tick && inputs_.contains(tick); }
  [[nodiscard]] std::optional<Tick> newest() const { return newest_; }

  /// How long past its due time the open tick may wait for this seat.
  [[nodiscard]] Duration patience(Tick open) const {
    if (punctual_) return tolerance_;
    // A seat that is keeping up again gets just enough for its frames to fall as they may.
    return newest_ >= open - 1 ? period_ * 35 / 100 : Duration{};
  }

  /// Writes the input of the tick being sealed over its prediction. False if it is missing.
  bool take(Tick open, MutableBytes input, Instant due, Instant now);

  /// Forgets the presses from before the seat joined.
  void drop_carried() { carried_.clear(); }
  /// Forgets the inputs that were sampled by a clock that has since been set anew.
  void drop_all() {
    inputs_.clear();
    newest_.reset();
    drop_carried();
  }

 private:
  /// Late inputs that have been merged, as they have no press in common.
  struct Carried {
    Tick newest;
    std::array<std::uint8_t, BACKSTEP_MAX_INPUT_SIZE> input{};
    bool is_left_over = false;  ///< It holds only presses that an earlier tick had already.
  };

  MutableBytes input_of(Carried& carried) const {
    return MutableBytes(carried.input).first(game_->table().input_size);
  }
  void carry(Tick tick, Bytes input);
  void land_carried(Tick open, MutableBytes input);
  void note_wait(Tick open, Instant due, Instant now);
  void charge(Duration delay);

  const LoadedGame* game_;
  Duration period_;
  Duration tolerance_;
  std::int64_t late_ticks_;
  InputRing inputs_;
  std::optional<Tick> newest_;
  Tick last_on_time_{-1};
  /// The last holds the newest input.
  std::vector<Carried> carried_;

  // The seat owes the time by which it has held ticks up, and pays off just under half a tick with
  // each. Past a limit it is not waited for, so on average nobody can cost the others more.
  Instant held_up_until_ = Instant::min();
  Duration debt_{};
  Duration debt_limit_;
  bool punctual_ = true;
};

}  // namespace backstep
