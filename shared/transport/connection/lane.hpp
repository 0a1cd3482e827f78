#pragma once

#include <cstddef>
#include <cstdint>

namespace backstep {

/// A connection's two streams of reliable messages. Each is ordered; neither waits for the other.
enum class Lane : std::uint8_t {
  control,  ///< Sent at once. Small messages are repeated before their loss could be known.
  bulk,     ///< Paced, so as to leave the link's queue short.
};

inline constexpr std::size_t max_control_message_size = std::size_t{256} << 10;
inline constexpr std::size_t max_bulk_message_size = std::size_t{17} << 20;

constexpr std::size_t max_message_size(Lane lane) {
  return lane == Lane::control ? max_control_message_size : max_bulk_message_size;
}

}  // namespace backstep
