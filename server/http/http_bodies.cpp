#include "server/http/http_bodies.hpp"

#include <algorithm>
#include <span>
#include <stdexcept>

#include <nlohmann/json.hpp>

#include "text/json_writer.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

using Json = nlohmann::ordered_json;

constexpr int max_depth = 4;
/// Several times what a full roster takes. The parser's time grows with the square of this.
constexpr int max_parse_events = 4096;

/// An object of a request. Whatever is wrong with it is thrown, by name.
class Members {
 public:
  Members(const Json& object, std::span<const char* const> names) : object_(object) {
    if (!object.is_object()) throw std::invalid_argument("expected a JSON object");
    for (const auto& member : object.items()) {
      if (std::ranges::count(names, member.key()) == 0) refuse(member.key(), "is not a member");
    }
  }

  [[nodiscard]] const Json* find(const char* name) const {
    const auto found = object_.find(name);
    return found != object_.end() && !found->is_null() ? &*found : nullptr;
  }

  [[nodiscard]] std::string text(const char* name) const {
    const Json* const value = find(name);
    if (value != nullptr && !value->is_string()) refuse(name, "must be a string");
    return value != nullptr ? value->get<std::string>() : "";
  }

  [[nodiscard]] Buffer bytes(const char* name) const {
    const std::optional<Buffer> bytes = parse_base64(text(name));
    if (!bytes) refuse(name, "must be in base64");
    return *bytes;
  }

  [[nodiscard]] bool flag(const char* name) const {
    const Json* const value = find(name);
    if (value != nullptr && !value->is_boolean()) refuse(name, "must be true or false");
    return value != nullptr && value->get<bool>();
  }

  /// A number, or its decimal digits as a string.
  template <class T>
  [[nodiscard]] std::optional<T> number(const char* name) const {
    const Json* const value = find(name);
    if (value == nullptr) return std::nullopt;
    return number_in<T>(*value, name);
  }

  template <class T>
  [[nodiscard]] static T number_in(const Json& value, const char* name) {
    std::optional<std::uint64_t> number;
    if (value.is_number_unsigned()) number = value.get<std::uint64_t>();
    if (value.is_string()) number = parse_number(value.get<std::string>(), 10);
    constexpr std::uint64_t most = std::numeric_limits<T>::max();
    if (!number || *number > most) {
      refuse(name, "must be a whole number from 0 to " + std::to_string(most));
    }
    return static_cast<T>(*number);
  }

  [[nodiscard]] PlayerId player() const {
    if (find("player") == nullptr) refuse("player", "is missing");
    return PlayerId{*number<std::uint64_t>("player")};
  }

  [[nodiscard]] std::optional<std::uint64_t> match() const {
    if (find("match") == nullptr) return std::nullopt;
    const std::optional<std::uint64_t> id = parse_match_id(text("match"));
    if (!id) refuse("match", "must be 16 hex digits");
    return id;
  }

  [[nodiscard]] std::chrono::seconds seconds(const char* name, std::chrono::seconds usual) const {
    const auto given = number<std::uint32_t>(name);
    return given ? std::chrono::seconds{*given} : usual;
  }

  [[noreturn]] static void refuse(const std::string& name, const std::string& why) {
    throw std::invalid_argument('"' + name + "\" " + why);
  }

 private:
  const Json& object_;
};

template <class Read>
Expected<std::invoke_result_t<Read, Json>> parse(const std::string& body, Read read) try {
  int events = 0;
  return read(Json::parse(body, [&](int depth, Json::parse_event_t, const Json&) {
    if (depth > max_depth) throw std::invalid_argument("the JSON is nested too deep");
    if (++events > max_parse_events) throw std::invalid_argument("the JSON has too many values");
    return true;
  }));
} catch (const std::exception& error) {
  return Error{ErrorCode::invalid_argument, error.what()};
}

std::vector<RoomRequest::Place> roster_of(const Json& list) {
  if (!list.is_array()) Members::refuse("roster", "must be an array");
  std::vector<RoomRequest::Place> roster;
  for (const Json& item : list) {
    const Members place(item, roster_place_members);
    const auto next_seat = static_cast<std::uint8_t>(roster.size());
    roster.push_back({place.player(), Seat{place.number<std::uint8_t>("seat").value_or(next_seat)},
                      place.bytes("trusted")});
  }
  return roster;
}

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

int status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::refused:
      return 409;
    case ErrorCode::io:
      return 500;
    case ErrorCode::room_full:
    case ErrorCode::timed_out:
    case ErrorCode::closed:
      return 503;
    default:
      return 400;
  }
}

}  // namespace

Expected<RoomRequest> parse_room_request(const std::string& body) {
  return parse(body, [](const Json& json) {
    const Members given(json, room_request_members);
    RoomRequest request{.name = given.text("name"),
                        .options = given.text("options"),
                        .seed = given.number<std::uint64_t>("seed"),
                        .saved_game = given.bytes("saved_game"),
                        .rematch = given.flag("rematch"),
                        .build = given.text("build")};
    request.token_lifetime = given.seconds("token_seconds", request.token_lifetime);
    if (const Json* const roster = given.find("roster")) request.roster = roster_of(*roster);
    return request;
  });
}

std::optional<std::uint64_t> parse_match_id(std::string_view text) {
  return text.size() == 16 ? parse_number(text, 16) : std::nullopt;
}

Expected<TokenOrder> parse_token_request(const std::string& body) {
  return parse(body, [](const Json& json) {
    const Members given(json, token_request_members);
    TokenRequest request{
        .player = given.player(),
        .room = given.text("room"),
        .seats = given.number<std::uint8_t>("seats").value_or(TokenRequest{}.seats),
        .spectate = given.flag("spectate"),
        .trusted = given.bytes("trusted")};
    if (const auto seat = given.number<std::uint8_t>("seat")) request.seat = Seat{*seat};
    request.lifetime = given.seconds("token_seconds", request.lifetime);
    return TokenOrder{std::move(request), given.match()};
  });
}

Expected<room_action::Send> parse_message_request(const std::string& body) {
  return parse(body, [](const Json& json) {
    const Members members(json, message_request_members);
    if (members.find("payload") == nullptr) Members::refuse("payload", "is missing");
    room_action::Send send{.payload = members.bytes("payload")};
    const Json* const to = members.find("to");
    if (to == nullptr) return send;
    if (!to->is_array() || to->empty())
      Members::refuse("to", "must list some players: leave it out for everyone");
    for (const Json& player : *to)
      send.to.push_back(PlayerId{Members::number_in<std::uint64_t>(player, "to")});
    return send;
  });
}

Expected<PlayerId> parse_kick_request(const std::string& body) {
  return parse(body, [](const Json& json) { return Members(json, kick_request_members).player(); });
}

Expected<std::string> parse_move_request(const std::string& body) {
  return parse(body.empty() ? "{}" : body, [](const Json& json) {
    std::string to = Members(json, move_request_members).text("to");
    if (to.empty() && json.value("to", Json()).is_string())
      throw std::invalid_argument("\"to\" is empty: leave it out for any server");
    return to;
  });
}

std::string json_text(const std::string& room, const OpenedRoom& opened) {
  Json tokens = Json::array();
  for (const auto& [player, token] : opened.invitations) {
    tokens.push_back({{"player", player_text(player)}, {"token", base64_text(token)}});
  }
  return text_of({{"name", room}, {"match", hash_text(opened.match)}, {"tokens", tokens}});
}

std::string json_text(const std::vector<RoomInfo>& rooms) {
  constexpr std::array phases{"loading", "waiting", "playing", "ended"};
  Json list = Json::array();
  for (const RoomInfo& room : rooms) {
    Json players = Json::array();
    for (const auto& [player, seat, connected] : room.players) {
      players.push_back(
          {{"player", player_text(player)}, {"seat", seat.index}, {"connected", connected}});
    }
    list.push_back({{"name", room.name},
                    {"phase", phases[std::size_t(room.phase)]},
                    {"match", hash_text(room.match)},
                    {"tick", room.tick.number},
                    {"players", std::move(players)},
                    {"spectators", room.spectators},
                    {"build", room.build}});
  }
  return text_of({{"rooms", std::move(list)}});
}

std::string json_text(const BuildReport& builds) {
  const auto list_of = [](const std::vector<BuildReport::Entry>& entries) {
    Json list = Json::array();
    for (const auto& [name, game, rooms] : entries) {
      list.push_back({{"name", name},
                      {"game", game->identity.name},
                      {"version", game->identity.version},
                      {"fingerprint", hash_text(fingerprint(game->identity))},
                      {"rooms", rooms}});
    }
    return list;
  };
  Json refused = Json::array();
  for (const auto& [name, error] : builds.problems)
    refused.push_back({{"name", name}, {"error", error.message}});
  return text_of({{"builds", list_of(builds.active)},
                  {"retired", list_of(builds.retired)},
                  {"refused", std::move(refused)}});
}

std::string json_text(const ResultStore::Page& page) {
  JsonWriter json;
  json.begin_object();
  json.key("results").begin_array();
  for (const std::string& result : page.results) {
    json.embed(std::string_view(result).substr(0, result.rfind('}') + 1));
  }
  json.end_array();
  json.key("next").string(page.next);
  json.end_object();
  return json.text() + '\n';
}

std::string json_text(const std::vector<ServerInfo>& servers) {
  Json list = Json::array();
  for (const auto& [addresses, rooms, is_open] : servers)
    list.push_back({{"addresses", addresses}, {"rooms", rooms}, {"open", is_open}});
  return text_of({{"servers", std::move(list)}});
}

std::string moved_json_text(const Address& server) { return text_of({{"to", to_string(server)}}); }

std::string token_json_text(Bytes token) { return text_of({{"token", base64_text(token)}}); }

HttpResponse failure(int status, const std::string& why) {
  return {.status = status, .body = text_of({{"error", why}})};
}

HttpResponse failure(const Error& error) { return failure(status_of(error.code), error.message); }

}  // namespace backstep
