#include "server/http/http_api.hpp"

#include <atomic>

#include "base/byte_io.hpp"
#include "sim/match/timeline.hpp"
#include "tests/server/hosting.hpp"
#include "tools/harness/http/raw_connection.hpp"
#include "tools/harness/http/test_http_client.hpp"

namespace backstep::testing {
namespace {

Address http_address(const Server& server) { return Address::parse(server.http_address()).value(); }

TEST_F(Hosting, ServesRoomsOverHttpOnlyToWhoeverHasTheSecret) {
  options.key = generate_key();
  options.http = "127.0.0.1:0";
  start();
  TestHttpClient stranger(server->http_address());
  for (const char* open : {"/healthz", "/readyz", "/metrics"}) {
    EXPECT_EQ(stranger.get(open).status, 200);
    EXPECT_EQ(stranger.send("HEAD", open).status, 200);
  }
  EXPECT_EQ(stranger.get("/rooms").status, 401);
  TestHttpClient mistaken(server->http_address(), *http_secret(generate_key()));
  EXPECT_EQ(mistaken.send("DELETE", "/rooms/a").status, 401);

  TestHttpClient http(server->http_address(), *http_secret(options.key));
  const auto post = [&](const std::string& path, const std::string& body, int status) {
    const TestHttpClient::Response answer =
        http.send("POST", path, body, {{"Content-Type", "application/x-www-form-urlencoded"}});
    EXPECT_EQ(answer.status, status) << answer.body;
    return Json::parse(answer.body);
  };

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
  EXPECT_EQ(Json::parse(http.get("/rooms").body).at("rooms").at(0).at("spectators"), 1);
  post("/rooms/a%2Fb/kick", R"({"player":5})", 200);
  until([&] { return watcher.error() != nullptr; });

  const std::string result_path = "/results/" + room.at("match").get<std::string>();
  EXPECT_EQ(http.get(result_path).status, 404);
  post("/rooms/a%2Fb/commands", "f", 200);
  await("match_ended");
  const Json result = Json::parse(http.get(result_path).body);
  EXPECT_EQ(result.at("reason"), "finished");
  EXPECT_EQ(result.at("result").at("rank"), 9);
  EXPECT_EQ(http.send("DELETE", "/rooms/a%2Fb").status, 200);
  until([&] { return player.error() != nullptr || player.match_end() != nullptr; });
  EXPECT_EQ(http.send("DELETE", "/rooms/c").status, 404);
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
  TestHttpClient http(server->http_address());
  const auto post = [&] { return http.post("/rooms", request.dump()); };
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
  TestHttpClient http(server->http_address());
  EXPECT_EQ(http.get("/rooms", {{"Range", "bytes=0-,0-,0-"}}).body, "{\"rooms\":[]}\n");
  const TestHttpClient::Response unknown = http.get("/room");
  EXPECT_EQ(unknown.status, 404);
  EXPECT_TRUE(Json::parse(unknown.body).contains("error"));
}

TEST_F(Hosting, WithoutAKeyHttpAnswersLocalProgramsButNotWebPages) {
  options.http = "127.0.0.1:0";
  start();
  TestHttpClient http(server->http_address());
  EXPECT_EQ(http.get("/rooms").status, 200);
  EXPECT_EQ(http.get("/rooms", {{"Origin", "https://example.com"}}).status, 403);
  EXPECT_EQ(http.get("/rooms", {{"Host", "example.com"}}).status, 403);
}

TEST_F(Hosting, ServesHttpOverIpv6) {
  options.http = "[::1]:0";
  start();
  EXPECT_EQ(TestHttpClient(server->http_address()).get("/rooms").status, 200);
  EXPECT_TRUE(probe_health(Address::v6({}, http_address(*server).port)));
}

TEST_F(Hosting, ReadsNoBodyFromACallerWithoutTheSecret) {
  options.key = generate_key();
  options.http = "127.0.0.1:0";
  start();
  // None of these sends the body that it announces.
  const auto response_to = [&](const std::string& start, const std::string& header) {
    const std::string head = start + " HTTP/1.1\r\n" + header + "\r\n\r\n";
    RawConnection::Response response =
        RawConnection(http_address(*server).port, head).read_response();
    EXPECT_TRUE(Json::parse(response.body).contains("error"));
    return response;
  };
  const RawConnection::Response refused = response_to("POST /rooms", "Content-Length: 1000");
  EXPECT_EQ(refused.status, 401);
  EXPECT_NE(refused.head.find("WWW-Authenticate: Bearer"), std::string::npos);
  EXPECT_EQ(response_to("POST /healthz", "Content-Length: 1000").status, 401);
  EXPECT_EQ(response_to("GET /healthz", "Content-Length: 1000").status, 413);
  EXPECT_EQ(response_to("GET /metrics", "Transfer-Encoding: chunked").status, 413);
}

TEST_F(Hosting, TakesABodyOfUpTo24MiB) {
  options.http = "127.0.0.1:0";
  start();
  TestHttpClient http(server->http_address());
  std::string body = R"({"player":1})";
  body.resize(24 << 20, ' ');
  EXPECT_EQ(http.post("/tokens", body).status, 200);
  const TestHttpClient::Response refused = http.post("/tokens", body + ' ');
  EXPECT_EQ(refused.status, 413);
  EXPECT_TRUE(Json::parse(refused.body).contains("error"));
}

TEST_F(Hosting, SlowCallersDoNotFailTheHealthCheck) {
  options.http = "127.0.0.1:0";
  start();
  const Address address = http_address(*server);
  std::deque<RawConnection> slow;
  while (slow.size() < 32) slow.emplace_back(address.port, "GET /healthz HTTP/1.1\r\nSlow: ");
  EXPECT_TRUE(probe_health(address));
}

/// While it is set, the step of stalling_game() does not return.
std::atomic<bool> is_stalled = false;

const BackstepGame& stalling_game() {
  static const BackstepGame game = [] {
    BackstepGame table = game_table<Trial>();
    table.step = [](auto... arguments) {
      is_stalled.wait(true);
      return game_table<Trial>().step(arguments...);
    };
    return table;
  }();
  return game;
}

TEST_F(Hosting, TheProbesDoNotQueueBehindRequestsForAStuckWorker) {
  options.http = "127.0.0.1:0";
  start(stalling_game());
  play(join({}), 3);
  TestHttpClient http(server->http_address());
  is_stalled = true;
  until([&] { return !server->status(); });

  std::deque<RawConnection> callers;
  while (callers.size() < 200) {
    callers.emplace_back(http_address(*server).port,
                         "GET /rooms HTTP/1.1\r\nHost: localhost\r\n\r\n");
  }
  const RawConnection::Response last = callers.back().read_response();
  EXPECT_EQ(last.status, 503);
  EXPECT_NE(last.body.find("too many requests"), std::string::npos) << last.body;
  for (const char* const probe : {"/healthz", "/metrics"}) {
    const TestHttpClient::Response response = http.get(probe);
    EXPECT_EQ(response.status, 503);
    EXPECT_NE(response.body.find("a worker is stuck"), std::string::npos) << response.body;
  }
  is_stalled = false;
  is_stalled.notify_all();
  until([&] { return http.get("/rooms").status == 200; });
}

}  // namespace
}  // namespace backstep::testing
