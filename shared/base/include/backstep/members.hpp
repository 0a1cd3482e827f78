#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include <backstep/types.hpp>

// Who is in a room, and what they say to each other. None of it is part of a simulation.

namespace backstep {

/// A player who has seats in a room, or whom its roster expects.
struct RoomMember {
  PlayerId player{};
  std::vector<Seat> seats;  ///< At least one.
  Buffer profile;           ///< Whatever their client supplied. Check it.
  Buffer trusted;           ///< From the backend. A client cannot forge it.
  bool connected = false;   ///< The server has heard them within the last second.
  bool loaded = false;      ///< They are connected, and have the state of the room's newest match.
  bool wants_rematch = false;
  Duration round_trip{};  ///< To the server. Zero while it is not known.

  bool operator==(const RoomMember&) const = default;
};

/// What a member or the backend has sent.
struct RoomMessage {
  static constexpr std::size_t max_size = 4096;
  static constexpr std::size_t max_recipients = 128;

  std::optional<PlayerId> sender;  ///< Nothing if it is from the backend.
  bool from_spectator = false;
  bool is_private = false;  ///< It was sent to chosen members, and not to the room.
  Buffer payload;           ///< As the sender gave it. Check it.

  /// The same bytes, which need not be valid UTF-8.
  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(payload.data()), payload.size()};
  }
};

}  // namespace backstep
