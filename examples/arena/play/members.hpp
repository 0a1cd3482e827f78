#pragma once

#include <string>

#include "look.hpp"

namespace arena::play {

/// Up to `most` bytes of a stranger's text, with spaces for whatever would break the line.
std::string one_line(std::string_view text, std::size_t most);

std::string name_of(const backstep::RoomMember& member);

/// Who is in the room, with their round trips and votes, in the field's top left corner.
void draw_members(const Client& client, const Camera& camera);

}  // namespace arena::play
