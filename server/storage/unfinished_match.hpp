#pragma once

#include "room/host/checkpoint.hpp"
#include "server/storage/game_description.hpp"

namespace backstep {

/// What is stored of a match that has no result yet, besides its replay.
struct UnfinishedMatch {
  RoomRecord room;
  bool lost_ticks = false;         ///< Some that were sent were given up on, for want of a disk.
  std::optional<Tick> crashed_at;  ///< When a server without worker processes died in it.
  GameRef game;                    ///< Not stored, as its replay has it.
};

Buffer encode(const UnfinishedMatch& match);
/// Nothing if the bytes are damaged.
std::optional<UnfinishedMatch> decode_unfinished_match(const Buffer& bytes);

}  // namespace backstep
