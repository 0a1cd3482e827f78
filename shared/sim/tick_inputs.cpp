#include "sim/tick_inputs.hpp"

#include <algorithm>
#include <cstring>

namespace backstep {

void SeatInputs::reset(Seat seat, bool occupied) {
  if (seat.index >= flags_.size()) {
    flags_.resize(seat.index + 1U);
    inputs_.resize(flags_.size() * game_->input_size);
  }
  flags_[seat.index] = occupied ? BACKSTEP_SEAT_OCCUPIED : 0;
  std::ranges::fill(input(seat), 0);
}

void SeatInputs::set(Seat seat, Bytes new_input, bool missing) {
  flags_[seat.index] = BACKSTEP_SEAT_OCCUPIED | (missing ? BACKSTEP_SEAT_MISSING : 0);
  std::memmove(input(seat).data(), new_input.data(), new_input.size());
}

void SeatInputs::assign(Bytes flags, Bytes inputs) {
  flags_.assign(flags.begin(), flags.end());
  inputs_.assign(inputs.begin(), inputs.end());
}

void SeatInputs::predict() {
  if (game_->predict_input == nullptr) return;
  for (std::size_t i = 0; i < seat_count(); ++i) {
    if (occupied(seat_at(i))) game_->predict_input(input(seat_at(i)).data());
  }
}

}  // namespace backstep
