#pragma once

#include <backstep/game.h>

#include "protocol/input_ring.hpp"
#include "protocol/tick_packets.hpp"

// Each of a client's packets carries a window of its inputs: all since the newest that the server
// is known to have, each as a change from the one before. One packet that arrives therefore makes
// up for any that did not. The inputs of a connection's seats travel side by side, as one.

namespace backstep {

inline constexpr std::size_t max_connection_input_size =
    std::size_t{BACKSTEP_MAX_INPUT_SIZE} * Ticket::max_seat_count;

/// The client's own recent inputs, and the windows made of them.
class InputSender {
 public:
  /// Remembers at least `capacity` ticks.
  InputSender(std::size_t input_size, std::size_t capacity);

  /// `tick` is later than any before it. Ticks that are skipped are never sent.
  void add(Tick tick, Bytes input);
  [[nodiscard]] std::optional<Bytes> find(Tick tick) const { return inputs_.find(tick); }
  [[nodiscard]] Tick newest() const { return newest_; }

  void acknowledge(std::uint32_t low_tick);
  /// The next windows stand by themselves, for a second receiver.
  void forget_acknowledgements() { acknowledged_.reset(); }
  /// Forgets all inputs, for a new receiver. The next will be for `first` or later.
  void restart(Tick first);

  [[nodiscard]] bool has_unsent() const { return sent_ < newest_; }
  [[nodiscard]] bool has_unacknowledged() const {
    return acknowledged_.value_or(run_start_ - 1) < newest_;
  }

  /// Moves the window on, over as many of the unsent inputs as fit. Do so before writing it.
  void advance_window() { sent_ = std::min(newest_, sent_ + max_window_); }
  void write_window(BitWriter& out);

 private:
  /// Whether one of the newest ticks' input differs from that of the tick before.
  bool& changed(Tick tick) {
    return changed_[static_cast<std::size_t>(tick.number) % changed_.size()];
  }

  std::size_t input_size_;
  std::int64_t max_window_;
  InputRing inputs_;
  Tick run_start_{0};  ///< Every tick from here to the newest has an input.
  Tick newest_{-1};
  Tick sent_{-1};
  std::optional<Tick> acknowledged_;
  std::array<bool, 128> changed_{};  ///< A window, and as many ticks waiting behind it.
};

/// Reads one connection's windows.
class InputReceiver {
 public:
  /// The ticks that a window added.
  struct Fresh {
    Tick first;
    std::uint64_t mask = 0;  ///< Bit N stands for tick `first` + N.
  };

  explicit InputReceiver(std::size_t input_size);

  /// Nothing if the window is malformed, or reaches past `latest`.
  std::optional<Fresh> read_window(BitReader& in, Tick latest);

  /// The input of a tick that the last window added.
  [[nodiscard]] Bytes input(Tick tick) const { return inputs_.at(tick); }
  [[nodiscard]] std::optional<Tick> newest() const { return newest_; }
  /// Starts to load what the next window will likely need.
  void prefetch() const {
    if (!newest_) return;
    inputs_.prefetch(*newest_ - 2);
    inputs_.prefetch(*newest_ + 1);
  }

 private:
  std::size_t input_size_;
  InputRing inputs_;
  std::optional<Tick> newest_;
};

}  // namespace backstep
