#include <map>

#include "server/http/http_bodies.hpp"
#include "server/http/routes.hpp"
#include "tests/server/hosting.hpp"
#include "tests/server/http/openapi_document.hpp"
#include "tools/harness/http/test_http_client.hpp"
#include "tools/harness/redis_server.hpp"

namespace backstep::testing {
namespace {

using Names = std::set<std::string>;
using Problems = OpenApiDocument::Problems;

std::string name_of(const Route& route) {
  return std::string(route.method) + ' ' + std::string(route.path);
}

Names members_of(const Json& schema) {
  Names names;
  for (const auto& property : schema.at("properties").items()) names.insert(property.key());
  return names;
}

class OpenApi : public Hosting {
 protected:
  struct Call {
    std::string argument = "absent";  ///< For the path's placeholder.
    std::string query;                ///< With its question mark.
    std::string body;
  };

  void serve() {
    options.http = "127.0.0.1:0";
    start();
    http.emplace(server->http_address(), options.key.empty() ? "" : *http_secret(options.key));
  }

  /// Calls an operation, and holds the response to the document.
  TestHttpClient::Response send(const std::string& operation, const Call& call,
                                const TestHttpClient::Headers& headers = {}) {
    const std::size_t space = operation.find(' ');
    std::string path = operation.substr(space + 1);
    if (const std::size_t open = path.find('{'); open != std::string::npos) {
      path.replace(open, path.find('}') + 1 - open, call.argument);
    }
    TestHttpClient::Response response =
        http->send(operation.substr(0, space), path + call.query, call.body, headers);
    EXPECT_EQ(document.check_response(operation, response.status, response.body), Problems{})
        << operation;
    if (response.status == 200) succeeded.insert(operation);
    return response;
  }

  /// The same, with the status that it must get. Returns the body's JSON, if it is JSON.
  Json expect(int status, const std::string& operation, const Call& call) {
    const TestHttpClient::Response response = send(operation, call);
    EXPECT_EQ(response.status, status) << operation << ' ' << call.body << ": " << response.body;
    return Json::parse(response.body, nullptr, false);
  }

  const OpenApiDocument document;
  std::optional<TestHttpClient> http;
  Names succeeded;
};

TEST_F(OpenApi, ListsExactlyTheServersRoutes) {
  Names routes;
  for (const Route& route : all_routes()) routes.insert(name_of(route));
  EXPECT_EQ(document.operations(), routes);
}

TEST_F(OpenApi, ListsExactlyTheMembersThatTheServerKnows) {
  const auto names = [](const auto& list) { return Names(list.begin(), list.end()); };
  EXPECT_EQ(members_of(document.schema("RoomRequest")), names(room_request_members));
  EXPECT_EQ(members_of(document.schema("RosterPlace")), names(roster_place_members));
  EXPECT_EQ(members_of(document.schema("TokenRequest")), names(token_request_members));
  EXPECT_EQ(members_of(document.schema("KickRequest")), names(kick_request_members));
  EXPECT_EQ(members_of(document.schema("MessageRequest")), names(message_request_members));
  EXPECT_EQ(members_of(document.schema("MoveRequest")), names(move_request_members));
}

TEST_F(OpenApi, SaysWhichOperationsNeedTheSecret) {
  const auto call_as_a_stranger = [&](const std::string& operation, int refusal) {
    const bool is_open = document.operation(operation).contains("security");
    const int status = send(operation, {}, {{"Origin", "https://example.com"}}).status;
    EXPECT_EQ(status, is_open ? 200 : refusal) << operation;
  };
  serve();
  for (const std::string& operation : document.operations()) call_as_a_stranger(operation, 403);

  server.reset();
  options.key = generate_key();
  serve();
  http.emplace(server->http_address());
  for (const std::string& operation : document.operations()) call_as_a_stranger(operation, 401);
}

TEST_F(OpenApi, EachMembersExampleIsAcceptedAndAnyOtherMemberIsRefused) {
  serve();
  Player& saver = join({});
  play(saver, 3);
  int rooms = 0;
  const auto example = [&](const Json& schema, const std::string& member) -> Json {
    if (member == "saved_game") return base64_text(saver.saved_game());
    if (member == "match") return hash_text(server->rooms()->at(0).match);
    if (member == "build") return Trial::info.name;
    if (member == "name") return "room-" + std::to_string(++rooms);
    return schema.at("properties").at(member).at("examples").at(0);
  };
  const auto least_of = [&](const Json& schema) {
    Json object = Json::object();
    for (const std::string member : schema.at("required")) object[member] = example(schema, member);
    return object;
  };
  // `request_with` puts an object of the schema into a whole request.
  const auto try_members = [&](const std::string& operation, const Json& schema, int accepted,
                               const std::function<Json(const Json&)>& request_with) {
    for (const std::string& member : members_of(schema)) {
      Json object = least_of(schema);
      object[member] = example(schema, member);
      EXPECT_EQ(document.check(object, schema), Problems{});
      expect(accepted, operation, {.body = request_with(object).dump()});
    }
    for (const std::string member : schema.at("required")) {
      Json object = least_of(schema);
      object.erase(member);
      expect(400, operation, {.body = request_with(object).dump()});
    }
    Json object = least_of(schema);
    object["other"] = 1;
    EXPECT_NE(document.check(object, schema), Problems{});
    EXPECT_EQ(expect(400, operation, {.body = request_with(object).dump()}).at("error"),
              "\"other\" is not a member");
  };

  const auto body_schema = "/requestBody/content/application~1json/schema"_json_pointer;
  for (const std::string& name : document.operations()) {
    const Json& operation = document.operation(name);
    if (!operation.contains(body_schema)) continue;
    // A body is checked before the room in the path, which is absent, is looked for.
    const int accepted = name.find('{') == std::string::npos ? 200 : 404;
    try_members(name, document.resolve(operation.at(body_schema)), accepted, std::identity{});
  }
  try_members("POST /rooms", document.schema("RosterPlace"), 200, [&](const Json& place) {
    Json request = least_of(document.schema("RoomRequest"));
    request["roster"] = Json::array({place});
    return request;
  });
}

TEST_F(OpenApi, DescribesEveryResponseInARoomsLife) {
  options.key = generate_key();
  options.max_rooms = 2;
  serve();
  for (const char* probe : {"GET /healthz", "GET /readyz", "GET /metrics"}) {
    expect(200, probe, {});
    expect(413, probe, {.body = "unwanted"});
  }
  expect(414, "GET /rooms", {.query = '?' + std::string(4096, 'x')});

  const Call opening{.body = R"({"name":"final","roster":[{"player":"7"}]})"};
  const Json room = expect(200, "POST /rooms", opening);
  expect(409, "POST /rooms", opening);
  const Json unplayed = expect(200, "POST /rooms", {.body = R"({"name":"unplayed"})"});
  expect(503, "POST /rooms", {.body = R"({"name":"third"})"});
  const auto enter = [&](const Json& holder) {
    play(join({.token = parse_base64(holder.at("token").get<std::string>()).value()}), 3);
  };
  enter(room.at("tokens").at(0));
  enter(expect(200, "POST /tokens", {.body = R"({"room":"final","player":5,"spectate":true})"}));
  EXPECT_EQ(expect(200, "GET /rooms", {}).at("rooms").at(0).at("players").size(), 1);
  expect(200, "POST /rooms/{name}/kick", {.argument = "final", .body = R"({"player":5})"});

  expect(404, "GET /results/{match}", {.argument = room.at("match")});
  expect(404, "GET /results/{match}", {});
  expect(200, "POST /rooms/{name}/messages",
         {.argument = "final", .body = R"({"payload":"Z2c=","to":["5"]})"});
  expect(404, "POST /rooms/{name}/commands", {.body = "f"});
  expect(200, "POST /rooms/{name}/commands", {.argument = "final", .body = "f"});
  await("match_ended");
  expect(200, "GET /results/{match}", {.argument = room.at("match")});

  expect(404, "DELETE /rooms/{name}", {});
  expect(200, "DELETE /rooms/{name}", {.argument = "unplayed"});
  await("match_ended", 2);
  expect(200, "GET /results/{match}", {.argument = unplayed.at("match")});
  EXPECT_EQ(expect(200, "GET /results", {}).at("results").size(), 2);
  expect(400, "GET /results", {.query = "?after=yesterday"});
  EXPECT_EQ(expect(200, "GET /builds", {}).at("builds").at(0).at("name"), Trial::info.name);
  EXPECT_EQ(expect(200, "POST /builds/reload", {}).at("builds").size(), 1);

  expect(200, "POST /rooms", {.body = R"({"name":"moving"})"});
  expect(409, "POST /rooms/{name}/move", {.argument = "moving"});
  expect(409, "GET /servers", {});
  server.reset();
  const RedisServer redis;
  const ScratchFolder other_folder;
  options.store = redis.url();
  serve();
  options.listen = "127.0.0.1:0";
  options.data_dir = other_folder.path();
  const Server other = *Server::start(game_table<Trial>(), options);
  until([&] { return expect(200, "GET /servers", {}).at("servers").size() == 2; });
  expect(200, "POST /rooms", {.body = R"({"name":"moving"})"});
  EXPECT_EQ(expect(200, "POST /rooms/{name}/move", {.argument = "moving"}).at("to"),
            other.address());
  EXPECT_EQ(succeeded, document.operations());
}

}  // namespace
}  // namespace backstep::testing
