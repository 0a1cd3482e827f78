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

}  // namespace room_action

/// What a backend may ask of a room.
using RoomAction = std::variant<room_action::Command, room_action::Kick, room_action::Stop>;

}  // namespace backstep
