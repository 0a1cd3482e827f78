#include "sim/match/tick_inputs.hpp"

#include <algorithm>
#include <cstring>

namespace backstep {

void SeatInputs::reset(Seat seat, bool occupied) {
  if (seat.index >= seat_count_) {
    const std::size_t added = seat.index + 1U - seat_count_;
    bytes_.insert(bytes_.end() - seat_count_, added * input_size_, 0);
    bytes_.insert(bytes_.end(), added, 0);
    seat_count_ = seat.index + 1U;
  }
  flags(seat) = occupied ? BACKSTEP_SEAT_OCCUPIED : 0;
  std::ranges::fill(input(seat), 0);
}

void SeatInputs::set(Seat seat, Bytes new_input, bool missing) {
  set_missing(seat, missing);
  std::memmove(input(seat).data(), new_input.data(), new_input.size());
}

void SeatInputs::assign(Bytes flags, Bytes inputs) {
  seat_count_ = static_cast<std::uint32_t>(flags.size());
  bytes_.assign(inputs.begin(), inputs.end());
  bytes_.insert(bytes_.end(), flags.begin(), flags.end());
}

void SeatInputs::predict_each() {
  for (std::size_t i = 0; i < seat_count(); ++i) {
    if (occupied(seat_at(i))) game_->predict_input(input(seat_at(i)).data());
  }
}

}  // namespace backstep
