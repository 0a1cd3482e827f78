#pragma once

#include <string>

#include <backstep/server/rooms.hpp>

#include "sim/game/loaded_game.hpp"

namespace backstep {

/// The text of a result file. `game` is the one that played the match. `live_schema` is that
/// of the running game's result, which alone says where the player ids are; it is used if it has
/// the same layout as `game`'s.
std::string result_json(const MatchResult& result, const GameIdentity& game,
                        const Schema& live_schema);

/// Reads that text back.
Expected<MatchResult> parse_result(const std::string& text);

}  // namespace backstep
