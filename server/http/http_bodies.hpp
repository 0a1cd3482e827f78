#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/server.hpp>

#include "room/host/room_action.hpp"
#include "server/http/server/http_message.hpp"
#include "server/runtime/build_service.hpp"
#include "server/storage/results/result_store.hpp"

// The JSON of the HTTP interface. A request with a member of an unknown name is refused.

namespace backstep {

// The members that each object of a request may have. A test holds docs/openapi.json to these.
inline constexpr std::array room_request_members{"name",       "options",       "roster",  "seed",
                                                 "saved_game", "token_seconds", "rematch", "build"};
inline constexpr std::array roster_place_members{"player", "seat", "trusted"};
inline constexpr std::array token_request_members{"room",     "player",        "seat",    "seats",
                                                  "spectate", "token_seconds", "trusted", "match"};
inline constexpr std::array kick_request_members{"player"};
inline constexpr std::array message_request_members{"payload", "to"};
inline constexpr std::array move_request_members{"to"};

/// The arguments of Server::make_token().
struct TokenOrder {
  TokenRequest request;
  std::optional<std::uint64_t> match;
};

std::optional<std::uint64_t> parse_match_id(std::string_view text);

Expected<RoomRequest> parse_room_request(const std::string& body);
Expected<TokenOrder> parse_token_request(const std::string& body);
Expected<room_action::Send> parse_message_request(const std::string& body);
Expected<PlayerId> parse_kick_request(const std::string& body);
/// Its `to`, which is empty if it has none, or there is no body.
Expected<std::string> parse_move_request(const std::string& body);

std::string json_text(const std::string& room, const OpenedRoom& opened);
std::string json_text(const std::vector<RoomInfo>& rooms);
std::string json_text(const BuildReport& builds);
std::string json_text(const ResultStore::Page& page);
std::string json_text(const std::vector<ServerInfo>& servers);
std::string moved_json_text(const Address& server);
std::string token_json_text(Bytes token);

/// A response whose JSON has the one member `error`.
HttpResponse failure(int status, const std::string& why);
/// The same, with the status that the error's code calls for.
HttpResponse failure(const Error& error);

}  // namespace backstep
