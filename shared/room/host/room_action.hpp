#pragma once

#include <variant>

#include <backstep/types.hpp>

namespace backstep {
namespace room_action {

/// A command from the server itself.
struct Command {
  Buffer payload;
};

struct Kick {
  PlayerId player{};
};

struct Stop {};

/// A room message from the backend.
struct Send {
  std::vector<PlayerId> to;  ///< Empty for everyone.
  Buffer payload;
};

}  // namespace room_action

/// What a backend may ask of a room.
using RoomAction =
    std::variant<room_action::Command, room_action::Kick, room_action::Stop, room_action::Send>;

}  // namespace backstep
