#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "protocol/tick_packets.hpp"

namespace backstep {

/// The round trip of each seat's player. They change all the time, so clients are told them in turn
/// with their echoes, which costs no datagram and no allocation.
class RoundTripTable {
 public:
  explicit RoundTripTable(std::size_t seat_count) : units_(seat_count) {}

  void set(Seat seat, Duration round_trip) {
    constexpr std::int64_t most = (1 << SeatRoundTrip::bits) - 1;
    units_[seat.index] = static_cast<std::uint16_t>(
        std::clamp<std::int64_t>(round_trip / SeatRoundTrip::unit, 1, most));
  }

  /// The next that is known after `seat`, going round.
  [[nodiscard]] std::optional<SeatRoundTrip> after(Seat seat) const {
    for (std::size_t step = 1; step <= units_.size(); ++step) {
      const auto index = static_cast<std::uint8_t>((seat.index + step) % units_.size());
      if (units_[index] != 0) return SeatRoundTrip{Seat{index}, units_[index]};
    }
    return std::nullopt;
  }

 private:
  std::vector<std::uint16_t> units_;
};

}  // namespace backstep
