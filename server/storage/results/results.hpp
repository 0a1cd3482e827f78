#pragma once

#include <string>

#include <backstep/server/rooms.hpp>

#include "room/host/room_events.hpp"
#include "server/storage/game_description.hpp"

namespace backstep {

/// As a result lists them.
std::vector<MatchResult::Player> players_of(const std::vector<Participant>& participants);

// These leave `replay_url` empty.
MatchResult result_of(const std::string& room, const room_event::MatchEnded& ended);
MatchResult set_aside_result(const RoomRecord& room, Tick tick, const std::string& why);

bool was_set_aside(const MatchResult& result);

/// The text of a result file. `game` is the one that played the match.
std::string result_json(const MatchResult& result, const GameDescription& game);

/// Reads that text back.
Expected<MatchResult> parse_result(const std::string& text);

}  // namespace backstep
