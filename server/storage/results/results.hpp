#pragma once

#include <string>

#include <backstep/server/rooms.hpp>

#include "server/storage/game_description.hpp"

namespace backstep {

/// The text of a result file. `game` is the one that played the match.
std::string result_json(const MatchResult& result, const GameDescription& game);

/// Reads that text back.
Expected<MatchResult> parse_result(const std::string& text);

}  // namespace backstep
