#pragma once

#include "room/host/checkpoint.hpp"

namespace backstep {

/// What is stored of a match that has no result yet, besides its replay.
struct UnfinishedMatch {
  RoomRecord room;
  bool lost_ticks = false;         ///< Some that were sent were given up on, for want of a disk.
  std::optional<Tick> crashed_at;  ///< When the server last died in its game code.
};

Buffer encode(const UnfinishedMatch& match);
/// Nothing if the bytes are damaged.
std::optional<UnfinishedMatch> decode_unfinished_match(const Buffer& bytes);

}  // namespace backstep
