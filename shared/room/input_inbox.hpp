#pragma once

#include <optional>

#include "protocol/input_ring.hpp"
#include "sim/loaded_game.hpp"

namespace backstep {

/// How far past the open tick a client may send inputs: a second more than any honest one needs.
inline std::int64_t input_horizon(const BackstepGame& game) {
  return std::int64_t{game.tick_rate} + game.tolerance;
}

/// One seat's inputs on their way into ticks.
class InputInbox {
 public:
  explicit InputInbox(const LoadedGame& game);

  /// Takes an input that arrived `lateness` after its tick was due. The first for a tick stands.
  /// If its tick is sealed already, its presses are carried into `open`.
  void offer(Tick tick, Bytes input, Tick open, Duration lateness);

  [[nodiscard]] bool has(Tick tick) const { return inputs_.contains(tick); }
  [[nodiscard]] std::optional<Tick> newest() const { return newest_; }

  /// Whether this seat is worth waiting for: on average it holds a tick up by under half a tick.
  [[nodiscard]] bool punctual() const { return punctual_; }

  /// Writes the input of the tick being sealed over its prediction. False if it is missing.
  bool take(Tick open, MutableBytes input);

  /// Forgets the presses from before the seat joined.
  void drop_carried() { carried_tick_.reset(); }
  /// Forgets the inputs that were sampled by a clock that has since been set anew.
  void drop_all() {
    inputs_.clear();
    newest_.reset();
    drop_carried();
  }

 private:
  void carry(Tick tick, Bytes input);
  void note_lateness(Duration lateness);

  const LoadedGame* game_;
  Duration period_;
  std::int64_t late_ticks_;
  InputRing inputs_;
  std::optional<Tick> newest_;
  Tick last_on_time_{-1};
  Buffer carried_;
  Buffer merged_;
  std::optional<Tick> carried_tick_;  ///< The newest of the late inputs merged into `carried_`.
  Duration mean_lateness_{};
  bool punctual_ = true;
};

}  // namespace backstep
