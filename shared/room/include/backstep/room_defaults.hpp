#pragma once

#include <chrono>
#include <cstddef>

#include <backstep/types.hpp>

/// What rooms are run with unless a server is told otherwise. ServerOptions describes each.
namespace backstep::room_defaults {

inline constexpr Duration seat_grace = std::chrono::seconds{60};
inline constexpr Duration start_timeout = std::chrono::seconds{60};
inline constexpr Duration rematch_timeout = std::chrono::seconds{30};
inline constexpr Duration linger = std::chrono::seconds{60};
inline constexpr std::size_t max_spectators = 256;
inline constexpr std::size_t history_bytes = 16 << 20;
inline constexpr std::size_t command_bytes_per_second = 16 << 10;
inline constexpr std::size_t max_rooms = 4096;
inline constexpr std::size_t max_connections = 16384;

}  // namespace backstep::room_defaults
