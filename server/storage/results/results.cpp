#include "server/storage/results/results.hpp"

#include <nlohmann/json.hpp>

#include "text/json_writer.hpp"
#include "text/state_json.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

using Json = nlohmann::json;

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

void write_players(JsonWriter& json, const std::vector<MatchResult::Player>& players) {
  json.begin_array();
  for (const MatchResult::Player& player : players) {
    json.begin_object();
    json.key("player").string(player_text(player.player));
    json.key("seat").integer(player.seat.index);
    json.key("joined").integer(player.joined.number);
    json.end_object();
  }
  json.end_array();
}

/// The game's own result, or null if that does not fit its schema.
void write_fields(JsonWriter& json, const MatchResult& result, const Schema& schema) {
  std::vector<PlayerId> players;
  players.reserve(result.players.size());
  for (const MatchResult::Player& player : result.players) players.push_back(player.player);
  const Expected<std::string> fields = state_json(schema, result.end.result, players);
  if (!fields) return json.null();
  json.embed(*fields);
}

}  // namespace

std::vector<MatchResult::Player> players_of(const std::vector<Participant>& participants) {
  std::vector<MatchResult::Player> players;
  players.reserve(participants.size());
  for (const auto& [player, seat, joined] : participants) players.push_back({player, seat, joined});
  return players;
}

MatchResult result_of(const std::string& room, const room_event::MatchEnded& ended) {
  return {.match = std::uint64_t(ended.match),
          .room = room,
          .end = ended.end,
          .hash = ended.hash,
          .players = players_of(ended.players),
          .failure = ended.failure};
}

MatchResult set_aside_result(const RoomRecord& room, Tick tick, const std::string& why) {
  return {.match = std::uint64_t(room.setup.id),
          .room = room.name,
          .end = {.tick = tick, .reason = EndReason::stopped},
          .players = players_of(room.participants),
          .failure = "set aside: " + why};
}

bool was_set_aside(const MatchResult& result) {
  return result.end.reason == EndReason::stopped && !result.failure.empty();
}

std::string result_json(const MatchResult& result, const GameDescription& game) {
  JsonWriter json;
  json.begin_object();
  json.key("match").string(hash_text(result.match));
  json.key("room").string(result.room);
  json.key("game").string(game.identity.name);
  json.key("version").integer(game.identity.version);
  json.key("reason").string(to_string(result.end.reason));
  json.key("tick").integer(result.end.tick.number);
  json.key("hash").string(hash_text(result.hash));
  json.key("digest").string(hash_text(result.end.digest));
  write_players(json.key("players"), result.players);
  json.key("result_bytes").string(base64_text(result.end.result));
  if (!result.replay_url.empty()) json.key("replay_url").string(result.replay_url);
  if (!result.failure.empty()) json.key("failure").string(result.failure);
  if (result.end.reason == EndReason::finished) {
    write_fields(json.key("result"), result, game.result);
  }
  json.end_object();
  return json.text() + '\n';
}

Expected<MatchResult> parse_result(const std::string& text) try {
  const Json json = Json::parse(text);
  MatchResult result{
      .match = number_at(json, "match", 16),
      .room = json.at("room"),
      .end = {.tick = {json.at("tick")},
              .digest = number_at(json, "digest", 16),
              .reason = reason_named(json.at("reason")),
              .result = parse_base64(json.at("result_bytes").get<std::string>()).value()},
      .hash = number_at(json, "hash", 16),
      .failure = json.value("failure", ""),
      .replay_url = json.value("replay_url", "")};
  for (const Json& player : json.at("players")) {
    result.players.push_back({PlayerId{number_at(player, "player", 10)}, Seat{player.at("seat")},
                              Tick{player.at("joined")}});
  }
  return result;
} catch (const std::exception& error) {
  return Error{ErrorCode::damaged, std::string("the result's file is damaged: ") + error.what()};
}

}  // namespace backstep
