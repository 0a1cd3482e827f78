#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <backstep/types.hpp>

namespace backstep {

/// Why a match ended. The numbers are stored and sent, so they never change.
enum class EndReason : std::uint8_t {
  finished = 0,     ///< The game ended it, with a result.
  abandoned = 1,    ///< Every player left.
  game_failed = 2,  ///< The game's own code failed on the server.
  stopped = 3,      ///< The server or its operator ended it.
};

constexpr std::string_view to_string(EndReason reason) {
  return std::array{"finished", "abandoned", "game_failed", "stopped"}[std::size_t(reason)];
}

/// The server's last word on a match.
struct MatchEnd {
  Tick tick;  ///< The last tick.
  std::uint64_t digest = 0;
  EndReason reason = EndReason::finished;
  Buffer result;  ///< The game's serialized result, if it finished.
};

}  // namespace backstep
