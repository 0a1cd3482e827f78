#pragma once

#include <nlohmann/json.hpp>

#include "text/values.hpp"
#include "tools/harness/http/test_http_client.hpp"
#include "tools/harness/metrics_page.hpp"

namespace backstep::testing {

/// Calls a server as a game's backend would. Its own functions throw unless the answer is 200.
class Backend : public TestHttpClient {
 public:
  using Json = nlohmann::json;
  using TestHttpClient::TestHttpClient;

  Json open_room(const Json& request) { return json_of(post("/rooms", request.dump())); }
  Json open_room_for_one(const std::string& name, bool rematch = false) {
    return open_room(
        {{"name", name}, {"roster", Json::array({{{"player", "7"}}})}, {"rematch", rematch}});
  }
  void close_room(const std::string& name) { json_of(send("DELETE", "/rooms/" + name)); }
  Json rooms() { return json_of(get("/rooms")).at("rooms"); }
  Json token(const Json& request) { return json_of(post("/tokens", request.dump())); }

  /// The shortest way to a result: opens a room and closes it. Returns the match's id.
  std::string stop_a_match(const std::string& name) {
    const Json room = open_room({{"name", name}});
    close_room(name);
    return room.at("match");
  }

  Json page(const std::string& cursor = "") { return json_of(get("/results?after=" + cursor)); }
  /// The first page of them, which acknowledges none.
  Json results() { return page().at("results"); }

  double metric(const std::string& name) { return metric_on(get("/metrics").body, name); }

 private:
  static Json json_of(const Response& response) {
    if (response.status == 200) return Json::parse(response.body);
    throw std::runtime_error("answered " + std::to_string(response.status) + ": " + response.body);
  }
};

inline Buffer token_in(const nlohmann::json& holder) {
  return parse_base64(holder.at("token").get<std::string>()).value();
}

inline Buffer first_token(const nlohmann::json& room) { return token_in(room.at("tokens").at(0)); }

/// The match ids of some rooms or results, in order.
inline std::vector<std::string> matches_in(const nlohmann::json& list) {
  std::vector<std::string> matches;
  for (const nlohmann::json& item : list) matches.push_back(item.at("match"));
  return matches;
}

}  // namespace backstep::testing
