// What POST /rooms and POST /tokens promise, and when they refuse.

#include <atomic>
#include <shared_mutex>

#include "tests/server/http/served.hpp"
#include "tools/harness/http/raw_connection.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using Rooms = Served;

TEST_F(Rooms, PlayersGetNoRematchThatTheBackendDidNotAskFor) {
  serve();
  const Json room = backend->open_room({{"name", "ranked"}});
  Player& player = join({.token = token_in(backend->token({{"room", "ranked"}, {"player", 7}}))});
  play(player, 3);
  finish_match(player);
  player.rematch();
  until([&] { return player.error() != nullptr; });
  EXPECT_EQ(player.error()->code, ErrorCode::refused);
  EXPECT_NE(player.error()->message.find("`rematch`"), std::string::npos);
  EXPECT_EQ(events("match_started").size(), 1);
  EXPECT_EQ(matches_in(backend->results()), std::vector<std::string>{room.at("match")});
}

TEST_F(Rooms, TheBackendSendsMessagesToAllOrToSome) {
  serve();
  const Player& player = join({.token = first_token(backend->open_room_for_one("a"))});
  play(player, 1);
  const auto post = [&](const Json& body) {
    return backend->post("/rooms/a/messages", body.dump()).status;
  };
  EXPECT_EQ(post({{"payload", "MQ=="}, {"to", {"8"}}}), 200);
  EXPECT_EQ(post({{"payload", "Mg=="}, {"to", {8, "7"}}}), 200);
  EXPECT_EQ(post({{"payload", "Mw=="}}), 200);
  std::string heard;
  until([&] {
    for (const RoomMessage& message : player.messages()) heard += message.text();
    return heard.size() >= 2;
  });
  EXPECT_EQ(heard, "23");

  EXPECT_EQ(post(Json::object()), 400);
  EXPECT_EQ(post({{"payload", ""}, {"to", Json::array()}}), 400);
  EXPECT_EQ(post({{"payload", ""}, {"to", {-1}}}), 400);
  EXPECT_NE(post({{"payload", base64_text(Buffer(4097))}}), 200);
  EXPECT_EQ(backend->post("/rooms/b/messages", R"({"payload":""})").status, 404);
}

TEST_F(Rooms, ARosterTooShortForTheGameIsRefused) {
  static BackstepGame for_two = game_table<Trial>();
  for_two.min_players = 2;
  serve(for_two);
  const Backend::Response refused =
      backend->post("/rooms", R"({"name":"a","roster":[{"player":1}]})");
  EXPECT_EQ(refused.status, 400);
  EXPECT_EQ(Json::parse(refused.body).at("error"),
            "the game needs 2 players, but the roster has 1");
  EXPECT_EQ(backend->post("/rooms", R"({"name":"a","roster":[{"player":1},{"player":2}]})").status,
            200);
}

TEST_F(Rooms, ATokensTrustedBytesReachTheGame) {
  serve();
  backend->open_room({{"name", "friends"}});
  const Json token = backend->token({{"room", "friends"}, {"player", 7}, {"trusted", "Kg=="}});
  Player& player = join({.token = token_in(token)});
  play(player, 3);
  finish_match(player);
  EXPECT_EQ(backend->results().at(0).at("result").at("rank"), 42);
}

TEST_F(Rooms, WhileTheLogCannotBeWrittenTheServerIsNotReadyAndOpensNoRoom) {
  serve();
  const Json room = backend->open_room_for_one("before");
  Player& player = join({.token = first_token(room)});
  play(player, 3);
  const std::array<std::string, 2> logs{folder / "journal/log-0", folder / "journal/log-1"};
  for (const std::string& log : logs) {
    fs::create_hard_link(log, log + ".kept");
    fs::create_symlink("/dev/full", folder / "full");
    fs::rename(folder / "full", log);
  }

  EXPECT_EQ(backend->post("/rooms", R"({"name":"during"})").status, 503);
  EXPECT_EQ(backend->get("/readyz").status, 503);
  EXPECT_EQ(backend->get("/healthz").status, 200);
  EXPECT_EQ(backend->post("/rooms", R"({"name":"during"})").status, 503);
  EXPECT_EQ(backend->rooms().size(), 1);
  ASSERT_TRUE(player.send({Trial::Command::Order::finish}));
  until([&] { return backend->rooms().at(0).at("phase") == "ended"; });
  EXPECT_TRUE(backend->results().empty());

  for (const std::string& log : logs) fs::rename(log + ".kept", log);
  until([&] { return backend->get("/readyz").status == 200 && player.match_end() != nullptr; });
  serve();
  EXPECT_TRUE(backend->rooms().empty());
  EXPECT_EQ(matches_in(backend->results()), std::vector<std::string>{room.at("match")});
  EXPECT_EQ(backend->results().at(0).at("hash"), hash_text(player.confirmed_hash()));
  backend->open_room({{"name", "during"}});
}

TEST_F(Rooms, SlowDataLoadsHoldUpNoOtherRequest) {
  static std::shared_mutex slow_disk;
  static const BackstepGame game = [] {
    BackstepGame table = game_table<Trial>();
    table.free_data = [](void* /*data*/) {};
    table.load_data = [](const char*, const char* text, std::uint64_t*, BackstepFailure*) -> void* {
      if (std::string_view(text) == "map=slow") const std::shared_lock wait(slow_disk);
      return &slow_disk;
    };
    return table;
  }();
  serve(game);
  std::unique_lock stuck(slow_disk);
  std::deque<RawConnection> callers;
  const auto open_slow_rooms = [&](std::size_t count) {
    const std::size_t goal = backend->rooms().size() + count;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string body =
          Json{{"name", std::to_string(callers.size())}, {"options", "map=slow"}}.dump();
      callers.emplace_back(Address::parse(server->http_address())->port,
                           "POST /rooms HTTP/1.1\r\nHost: localhost\r\nContent-Length: " +
                               std::to_string(body.size()) + "\r\n\r\n" + body);
    }
    until([&] { return backend->rooms().size() == goal; });
  };
  open_slow_rooms(3);
  backend->open_room({{"name", "quick"}});

  open_slow_rooms(5);  // Now more wait than there are threads for requests.
  EXPECT_EQ(backend->get("/readyz").status, 200);
  Player& player = join({.token = token_in(backend->token({{"room", "quick"}, {"player", 7}}))});
  play(player, 3);
  finish_match(player);
  EXPECT_EQ(backend->results().size(), 1);

  stuck.unlock();
  for (RawConnection& caller : callers) EXPECT_EQ(caller.read_response().status, 200);
}

}  // namespace
}  // namespace backstep::testing
