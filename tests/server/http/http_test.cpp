#include <httplib.h>

#include "base/byte_io.hpp"
#include "sim/match/timeline.hpp"
#include "tests/server/hosting.hpp"

namespace backstep::testing {
namespace {

TEST_F(Hosting, ServesRoomsOverHttpOnlyToWhoeverHasTheSecret) {
  options.key = generate_key();
  options.http = "127.0.0.1:0";
  start();
  httplib::Client http("http://" + server->http_address());
  http.set_read_timeout(patience);
  const auto post = [&](const std::string& path, const std::string& body, int status) {
    const httplib::Result answer = http.Post(path, body, "application/x-www-form-urlencoded");
    EXPECT_EQ(answer->status, status) << answer->body;
    return Json::parse(answer->body);
  };
  for (const char* open : {"/healthz", "/readyz", "/metrics"})
    EXPECT_EQ(http.Get(open)->status, 200);
  EXPECT_EQ(http.Get("/rooms")->status, 401);
  http.set_bearer_token_auth(*http_secret(generate_key()));
  EXPECT_EQ(http.Delete("/rooms/a")->status, 401);
  http.set_bearer_token_auth(*http_secret(options.key));

  EXPECT_EQ(post("/rooms", R"({"name":"a","rooster":[]})", 400).at("error"),
            "\"rooster\" is not a member");
  for (const std::string& bad :
       {std::string("{"), std::string(100'000, '['), std::string(R"({"name":7})"),
        std::string(R"({"name":"a","roster":[{"player":-1}]})"),
        std::string(R"({"name":"a","roster":[{"player":1,"seat":4}]})")}) {
    post("/rooms", bad, 400);
  }
  std::string many = "[{}";
  for (int i = 0; i < 10'000; ++i) many += ",{}";
  EXPECT_EQ(post("/rooms", many + ']', 400).at("error"), "the JSON has too many values");
  const Json room = post(
      "/rooms", R"({"name":"a/b","roster":[{"player":"9007199254740993","trusted":"CQ=="}]})", 200);
  EXPECT_EQ(room.at("tokens").at(0).at("player"), "9007199254740993");
  const auto enter = [&](const Json& holder) -> Player& {
    return join({.token = parse_base64(holder.at("token").get<std::string>()).value()});
  };
  Player& player = enter(room.at("tokens").at(0));
  Player& watcher = enter(post("/tokens", R"({"room":"a/b","player":5,"spectate":true})", 200));
  play(watcher, 3);
  EXPECT_EQ(Json::parse(http.Get("/rooms")->body).at("rooms").at(0).at("spectators"), 1);
  post("/rooms/a%2Fb/kick", R"({"player":5})", 200);
  until([&] { return watcher.error() != nullptr; });

  const std::string result_path = "/results/" + room.at("match").get<std::string>();
  EXPECT_EQ(http.Get(result_path)->status, 404);
  post("/rooms/a%2Fb/commands", "f", 200);
  await("match_ended");
  const Json result = Json::parse(http.Get(result_path)->body);
  EXPECT_EQ(result.at("reason"), "finished");
  EXPECT_EQ(result.at("result").at("rank"), 9);
  EXPECT_EQ(http.Delete("/rooms/a%2Fb")->status, 200);
  until([&] { return player.error() != nullptr || player.match_end() != nullptr; });
  EXPECT_EQ(http.Delete("/rooms/c")->status, 404);
}

TEST_F(Hosting, ARoomGoesOnFromAGameSavedAndSentOverHttp) {
  options.http = "127.0.0.1:0";
  start();
  ASSERT_TRUE(server->create_room({.name = "before", .options = "map=2"}));
  Player& saver = join({.room = "before"});
  play(saver, 10);
  const Tick tick = saver.confirmed_tick();
  const std::uint64_t mix = saver.confirmed().mix;
  Json request{{"name", "after"}, {"saved_game", base64_text(saver.saved_game())}};
  httplib::Client http("http://" + server->http_address());
  http.set_read_timeout(patience);
  const auto post = [&] { return *http.Post("/rooms", request.dump(), "application/json"); };
  ASSERT_EQ(post().status, 200);

  play(join({.room = "after"}), tick.number + 3);
  const Json started = await("match_started", 2);
  EXPECT_EQ(started.at("tick"), tick.number);
  EXPECT_EQ(started.at("options"), "map=2");
  request = {{"name", "cut"}, {"saved_game", base64_text(Bytes(saver.saved_game()).first(40))}};
  EXPECT_EQ(post().status, 400);

  server.reset();
  ReplayFile replay = verified(started.at("replay"));
  const Buffer first = *replay.read_snapshot(replay.chapters().front());
  EXPECT_EQ(ByteReader(view_snapshot(first)->state).get<std::uint64_t>(), mix);
}

TEST_F(Hosting, HttpAnswersWholeAndExplainsEveryFailure) {
  options.http = "127.0.0.1:0";
  start();
  httplib::Client http("http://" + server->http_address());
  http.set_read_timeout(patience);
  EXPECT_EQ(http.Get("/rooms", {{"Range", "bytes=0-,0-,0-"}})->body, "{\"rooms\":[]}\n");
  const httplib::Result unknown = http.Get("/room");
  EXPECT_EQ(unknown->status, 404);
  EXPECT_TRUE(Json::parse(unknown->body).contains("error"));
}

TEST_F(Hosting, WithoutAKeyHttpAnswersLocalProgramsButNotWebPages) {
  options.http = "127.0.0.1:0";
  start();
  httplib::Client http("http://" + server->http_address());
  EXPECT_EQ(http.Get("/rooms")->status, 200);
  EXPECT_EQ(http.Get("/rooms", {{"Origin", "https://example.com"}})->status, 403);
  EXPECT_EQ(http.Get("/rooms", {{"Host", "example.com"}})->status, 403);
}

}  // namespace
}  // namespace backstep::testing
