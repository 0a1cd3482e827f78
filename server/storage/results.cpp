#include "server/storage/results.hpp"

#include <nlohmann/json.hpp>

#include "text/state_json.hpp"

namespace backstep {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t max_result_file_size = 16 << 20;

std::uint64_t number_at(const Json& object, const char* name, int base) {
  return parse_number(object.at(name).get<std::string>(), base).value();
}

EndReason reason_named(const std::string& name) {
  using enum EndReason;
  for (const EndReason reason : {finished, abandoned, game_failed, stopped}) {
    if (to_string(reason) == name) return reason;
  }
  throw std::invalid_argument("its reason is unknown");
}

}  // namespace

std::string result_json(const MatchResult& result, const GameIdentity& game) {
  Json players = Json::array();
  for (const MatchResult::Player& player : result.players) {
    players.push_back({{"player", player_text(player.player)},
                       {"seat", player.seat.index},
                       {"joined", player.joined.number}});
  }
  Json json{{"match", hash_text(result.match)},
            {"room", result.room},
            {"game", game.name},
            {"version", game.version},
            {"reason", to_string(result.end.reason)},
            {"tick", result.end.tick.number},
            {"hash", hash_text(result.hash)},
            {"digest", hash_text(result.end.digest)},
            {"players", std::move(players)},
            {"result_bytes", base64_text(result.end.result)}};
  if (!result.failure.empty()) json["failure"] = result.failure;
  std::string text = json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
  if (result.end.reason != EndReason::finished) return text;

  // Spliced in as text, which keeps every digit of a fixed-point number.
  const Expected<Schema> schema = Schema::decode(game.schema(Part::result));
  const Expected<std::string> fields =
      schema ? state_json(*schema, result.end.result) : schema.error();
  std::string member = ",\n  \"result\": ";
  for (const char c : fields ? *fields : "null") (member += c) += c == '\n' ? "  " : "";
  return text.insert(text.rfind("\n}"), member);
}

Expected<std::string> read_result_json(const DataFolder& folder, MatchId match) {
  Expected<std::string> text = read_small_file(folder.result(match), max_result_file_size);
  if (text || text.error().code != ErrorCode::not_found) return text;
  return Error{ErrorCode::not_found, "the match " + DataFolder::name(match) +
                                         " has not ended, or was not played on this server"};
}

Expected<MatchResult> read_result(const DataFolder& folder, MatchId match) try {
  const Expected<std::string> text = read_result_json(folder, match);
  if (!text) return text.error();
  const Json json = Json::parse(*text);
  MatchResult result{
      .match = number_at(json, "match", 16),
      .room = json.at("room"),
      .end = {.tick = {json.at("tick")},
              .digest = number_at(json, "digest", 16),
              .reason = reason_named(json.at("reason")),
              .result = parse_base64(json.at("result_bytes").get<std::string>()).value()},
      .hash = number_at(json, "hash", 16),
      .failure = json.value("failure", "")};
  for (const Json& player : json.at("players")) {
    result.players.push_back({PlayerId{number_at(player, "player", 10)}, Seat{player.at("seat")},
                              Tick{player.at("joined")}});
  }
  return result;
} catch (const std::exception& error) {
  return Error{ErrorCode::damaged, folder.result(match).string() + " is damaged: " + error.what()};
}

}  // namespace backstep
