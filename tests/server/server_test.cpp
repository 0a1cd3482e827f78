#include <fstream>
#include <random>

#include "base/byte_io.hpp"
#include "sim/match/timeline.hpp"
#include "tests/server/hosting.hpp"
#include "tools/harness/heap/heap.hpp"
#include "transport/handshake/dialer.hpp"
#include "transport/udp/socket.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

TEST_F(Hosting, ABackendRunsAMatchAndReadsItsResultAfterARestart) {
  options.key = generate_key();
  options.threads = 3;
  start();
  const PlayerId ann{UINT64_MAX};
  const PlayerId bob{2};
  const Expected<OpenedRoom> room =
      server->create_room({.name = "final", .roster = {{ann, Seat{3}, {7}}, {bob, Seat{1}}}});
  ASSERT_TRUE(room) << room.error().message;
  EXPECT_EQ(server->create_room({.name = "final"}).error().code, ErrorCode::refused);
  EXPECT_EQ(server->result(room->match).error().code, ErrorCode::not_found);

  Player& first = join({.token = room->invitations.at(0).token});
  Player& second = join({.token = room->invitations.at(1).token});
  play(first, 5);
  const RoomInfo listed = server->rooms()->at(0);
  EXPECT_EQ(listed.phase, RoomInfo::Phase::playing);
  EXPECT_EQ(listed.match, room->match);
  EXPECT_EQ(listed.players.at(1).player, ann);

  ASSERT_TRUE(server->kick("final", bob));
  until([&] { return second.error() != nullptr; });
  EXPECT_EQ(second.error()->code, ErrorCode::kicked);
  EXPECT_EQ(server->send_command("other", finish_order).error().code, ErrorCode::not_found);
  ASSERT_TRUE(server->send_command("final", finish_order));
  until([&] { return first.match_end() != nullptr; });
  EXPECT_EQ(await("match_ended").at("hash"), hash_text(first.confirmed_hash()));

  server.reset();
  start();
  const Expected<MatchResult> result = server->result(room->match);
  ASSERT_TRUE(result) << result.error().message;
  EXPECT_EQ(result->end.digest, first.match_end()->digest);
  EXPECT_EQ(result->end.result, Buffer{7});
  EXPECT_EQ(result->players.size(), 2);
  EXPECT_EQ(result->players.at(1).player, ann);
  EXPECT_TRUE(server->rooms()->empty());
  const std::string replay = await("match_started").at("replay");
  EXPECT_EQ(verified(replay).end()->digest, result->end.digest);

  std::string written = read_file(replay);
  for (const std::string& line : lines()) written += line;
  const Token token = *parse_token(room->invitations[0].token);
  for (const Key& secret : {*parse_key(options.key), token.keys.to_server, token.keys.to_client}) {
    EXPECT_EQ(written.find(key_text(secret)), std::string::npos);
    EXPECT_EQ(written.find(text_of(secret)), std::string::npos);
  }
}

TEST_F(Hosting, AdmitsTheReferenceTokenAtAnAdvertisedAddress) {
  options.key = "000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F";
  options.protocol_id = 1;
  options.advertise = {"127.0.0.1:7777"};
  start();
  const std::string token = read_file(TEST_DATA "/reference.token");
  join({.token = {token.begin(), token.end()}});
  const Json joined = await("player_joined");
  EXPECT_EQ(joined.at("player"), "42");
  EXPECT_EQ(joined.at("room"), "default");
}

// A server without a key may listen on one, and names it in the tokens that it makes.
TEST(Tokens, MayNameAWildcardAddress) {
  EXPECT_TRUE(make_token(generate_key(), {.servers = {"0.0.0.0:7777"}}));
}

TEST_F(Hosting, RefusesTokensThatAreNotGoodForIt) {
  options.key = generate_key();
  options.backend_rooms_only = true;
  start();
  ASSERT_TRUE(server->create_room({.name = "open"}));
  join({.token = *make_token(generate_key(), {.servers = {options.listen}})});
  until([&] { return drops("bad_token") > 0; });
  join({.token = *make_token(options.key, {.servers = {"192.0.2.1:7777"}})});
  until([&] { return drops("wrong_server") > 0; });

  Player& late = join({.token = *server->make_token({.room = "open", .lifetime = 0s})});
  Player& stray = join({.token = *server->make_token({.room = "shut"})});
  until([&] { return late.error() != nullptr && stray.error() != nullptr; });
  EXPECT_EQ(late.error()->message, "the token has expired");
  EXPECT_EQ(stray.error()->message, "the token's room is not open");
  EXPECT_TRUE(events("match_started").empty());
}

TEST_F(Hosting, AGameThatThrowsEndsItsOwnRoomOnly) {
  options.threads = 4;
  start();
  for (int i = 0; i < 16; ++i) join({.room = std::to_string(i % 8)});
  for (const Player& player : players) play(player, 3);
  ASSERT_TRUE(server->send_command("0", fail_order));
  const Json ended = await("match_ended");
  EXPECT_EQ(ended.at("reason"), "game_failed");
  EXPECT_EQ(server->result(match_of(ended))->failure, "the game's step threw: as\nordered");
  for (std::size_t i = 0; i < players.size(); ++i) {
    if (i % 8 != 0) play(players[i], 2);
  }
  EXPECT_EQ(events("match_ended").size(), 1);
}

TEST_F(Hosting, ASlowLoadOfOneRoomsDataHoldsUpNoJoinToAnother) {
  static std::mutex slow_disk;
  static std::atomic<int> loads;
  loads = 0;
  BackstepGame game = game_table<Trial>();
  game.free_data = [](void* /*data*/) {};
  game.load_data = [](const char*, const char*, std::uint64_t*, BackstepFailure*) -> void* {
    ++loads;
    const std::lock_guard wait(slow_disk);
    return &loads;
  };
  start(game);
  play(join({}), 1);
  const std::lock_guard stuck(slow_disk);
  join({.room = "slow", .match_options = "map=2"});
  until([&] { return loads == 2; });
  play(players.front(), 20);  // By now the first player's snapshot is too old to serve again.
  play(join({}), 1);
}

TEST_F(Hosting, RefusesRoomsAndConnectionsPastItsLimits) {
  options.max_rooms = 1;
  options.max_connections = 2;
  start();
  play(join({.room = "a"}), 1);
  Player& second_room = join({.room = "b"});
  until([&] { return second_room.error() != nullptr; });
  EXPECT_EQ(second_room.error()->message, "the server has reached its limit of rooms");
  play(join({.room = "a"}), 1);
  Player& third = join({.room = "a"});
  until([&] { return third.error() != nullptr; });
  EXPECT_EQ(third.error()->message, "the server has reached its limit of connections");
}

TEST_F(Hosting, ARoomsNameForgesNoLineAndNamesNoFile) {
  const std::string name = "../x\" y=\n2030 error forged\x1b[2J\u2028";
  options.log_format = LogFormat::text;
  start();
  play(join({.room = name}), 3);
  server.reset();
  std::string log;
  for (const std::string& line : lines()) {
    log += line;
    EXPECT_TRUE(std::ranges::all_of(line, [](char c) { return c >= ' ' && c <= '~'; })) << line;
  }
  EXPECT_NE(log.find(R"(match_started room="../x\" y=\n2030)"), std::string::npos);
  for (const auto& file : fs::recursive_directory_iterator(folder.path())) {
    EXPECT_EQ(file.path().filename().string().find("forged"), std::string::npos);
  }
  options.log_format = LogFormat::json;
  start();
  EXPECT_EQ(await("match_recovered").at("room"), name);
}

TEST_F(Hosting, CountsTheRepeatsOfADesyncAndBoundsItsReports) {
  options.report_bytes = 0;
  start();
  Player& player = join({});
  play(player, 3);
  player.corrupt(Tick{0}, 1);
  const Json first = await("desync");
  EXPECT_EQ(first.at("fields").at(0).at("path"), player.corruption()->field);
  EXPECT_TRUE(first.at("report").is_null());
  EXPECT_EQ(first.at("server_is_odd_one_out"), false);
  until([&] { return player.settled(); });
  player.corrupt(Tick{0}, 1);
  const Json again = await("desync_repeated");
  EXPECT_EQ(again.at("signature"), first.at("signature"));
  EXPECT_EQ(again.at("count"), 2);
  EXPECT_TRUE(fs::is_empty(folder / "desyncs"));
}

TEST_F(Hosting, TheLogSaysWhenTheServerIsTheOddOneOut) {
  options.min_players = 2;
  start();
  Trial::bias = 1;
  join({});
  join({});
  const Json line = await("desync");
  Trial::bias = 0;
  EXPECT_EQ(line.at("tick"), 1);
  EXPECT_EQ(line.at("cause"), "reproducible");
  EXPECT_EQ(line.at("agree_with_server"), 0);
  EXPECT_EQ(line.at("agree_with_client"), 1);
  EXPECT_EQ(line.at("server_is_odd_one_out"), true);
}

TEST_F(Hosting, PlaysOnThroughFloodsOfJunkAndHandshakesInFlatMemory) {
  options.threads = 2;
  start();
  Player& player = join({});
  play(player, 10);
  const Address address = *Address::parse(options.listen);
  const Token token = *parse_token(*server->make_token({}));
  std::vector<Socket> sockets;
  sockets.reserve(8);
  while (sockets.size() < 8) sockets.push_back(*Socket::open(*Address::parse("127.0.0.1:0")));
  std::mt19937 random(1);
  std::array<std::uint8_t, 1400> junk{};
  std::ranges::generate(junk, [&] { return static_cast<std::uint8_t>(random()); });

  const std::int64_t heap_before = heap_bytes();
  const Tick goal = player.confirmed_tick() + 20;
  int rounds = 0;
  until([&] {
    for (std::size_t i = 0; i < 128; ++i) {
      junk[0] = static_cast<std::uint8_t>(random() % 9);
      junk[1] = static_cast<std::uint8_t>(random());
      sockets[i % 8].send(address, Bytes(junk).first(random() % junk.size()));
      Dialer(token, {address}, system_entropy(), {}).flush({}, sockets[i % 8]);
    }
    return ++rounds >= 100 && player.confirmed_tick() >= goal;
  });
  until([&] { return drops("rate_limited") > 0 && drops("malformed") > 0; });
  EXPECT_GT(drops("unknown_connection"), 0);
  EXPECT_LT(heap_bytes() - heap_before, 128 << 10);
  EXPECT_EQ(metric("connections"), 1);
  play(join({}), 1);
}

TEST_F(Hosting, ALogThatNobodyReadsHoldsUpNoTick) {
  std::mutex reading;
  options.log = [&](std::string_view) { const std::lock_guard lock(reading); };
  {
    const std::lock_guard stuck(reading);
    start();
    play(join({}), 10);
  }
  server.reset();
}

}  // namespace
}  // namespace backstep::testing
