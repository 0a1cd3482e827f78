#pragma once

#include <algorithm>

#include <backstep/client/reports.hpp>

#include "base/copy_bytes.hpp"
#include "protocol/input_window.hpp"
#include "sim/game/guard.hpp"
#include "sim/game/loaded_game.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

/// Turns inputs that are read once a frame into one for each tick. Frames between two ticks are
/// merged, so a tap is not lost; further ticks in one frame are predicted, so it is not repeated.
class InputLatch final : public InputSource {
 public:
  /// Both must outlive it.
  InputLatch(const LoadedGame& game, Guard& guard) : game_(&game), guard_(&guard) {}

  /// `local` counts this client's seats from 0. `input` has the game's size.
  void submit(std::size_t local, Bytes input) {
    std::array<std::uint8_t, BACKSTEP_MAX_INPUT_SIZE> earlier{};
    copy_bytes(latched(local), earlier);
    copy_bytes(input, latched(local));
    if (!std::exchange(unread_[local], true)) return;
    guard_->run(input_functions, [&] { game_->merge_input(earlier, latched(local)); });
  }

  /// Tells it whose inputs read() will be asked for.
  void set_seats(std::span<const Seat> seats) { seats_ = seats; }

  void read(Seat seat, Tick /*tick*/, MutableBytes input) override {
    const auto local = static_cast<std::size_t>(std::ranges::find(seats_, seat) - seats_.begin());
    copy_bytes(latched(local), input);
    spend(local);
  }

  /// Forgets the presses that no tick has taken, such as those made in a menu.
  void drop_presses() {
    for (std::size_t local = 0; local < unread_.size(); ++local) {
      if (unread_[local]) spend(local);
    }
  }

 private:
  MutableBytes latched(std::size_t local) {
    const std::size_t size = game_->table().input_size;
    return MutableBytes(latched_).subspan(local * size, size);
  }

  void spend(std::size_t local) {
    guard_->run(input_functions, [&] { game_->predict_input(latched(local)); });
    unread_[local] = false;
  }

  const LoadedGame* game_;
  Guard* guard_;
  std::span<const Seat> seats_;
  std::array<bool, Ticket::max_seat_count> unread_{};
  alignas(std::max_align_t) std::array<std::uint8_t, max_connection_input_size> latched_{};
};

}  // namespace backstep
