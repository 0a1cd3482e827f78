#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <backstep/server.hpp>

// The JSON of the HTTP interface. A request with a member of an unknown name is refused.

namespace backstep {

Expected<RoomRequest> parse_room_request(const std::string& body);
Expected<TokenRequest> parse_token_request(const std::string& body);
Expected<PlayerId> parse_kick_request(const std::string& body);

std::string json_text(const std::string& room, const OpenedRoom& opened);
std::string json_text(const std::vector<RoomInfo>& rooms);
std::string token_json_text(Bytes token);
std::string json_text(const Error& error);

}  // namespace backstep
