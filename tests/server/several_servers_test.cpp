// A token that lists several servers.

#include "tests/server/hosting.hpp"
#include "transport/handshake/token.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

/// The fixture's server is the first on each token.
class SeveralServers : public Hosting {
 protected:
  void start_both() {
    options.key = generate_key();
    start();
    second = *Server::start(game_table<Trial>(), {.listen = "127.0.0.1:0",
                                                  .key = options.key,
                                                  .data_dir = other_folder.path(),
                                                  .max_rooms = 1,
                                                  .journal_bytes = 64 << 10,
                                                  .drain_time = {},
                                                  .log = [](std::string_view /*line*/) {}});
  }

  Player& dial(const std::string& room, Duration connect_timeout = patience) {
    const Buffer token =
        *make_token(options.key, {.servers = {options.listen, second->address()}, .room = room});
    return players.emplace_back(
        ClientOptions{.token = token, .play = {.connect_timeout = connect_timeout}});
  }

  ScratchFolder other_folder;
  std::optional<Server> second;
};

TEST_F(SeveralServers, TheFirstThatHasSpaceGetsThePlayerAndTheLastRefusalIsTold) {
  options.max_rooms = 1;
  start_both();
  play(dial("first"), 2);
  EXPECT_TRUE(second->rooms()->empty());
  play(dial("second"), 2);
  EXPECT_EQ(second->rooms()->at(0).name, "second");
  const Player& third = dial("third");
  until([&] { return third.error() != nullptr; });
  EXPECT_EQ(third.error()->code, ErrorCode::room_full);
}

TEST_F(SeveralServers, OneThatDoesNotAnswerIsPassedOver) {
  start_both();
  server.reset();
  play(dial("room", 3s), 2);
  EXPECT_EQ(second->rooms()->at(0).name, "room");
}

TEST_F(SeveralServers, APlayerWaitsForTheOneThatAdmittedIt) {
  start_both();
  const Player& player = dial("room");
  play(player, 2);
  server.reset();
  until([&] { return player.status() == ClientStatus::reconnecting; });
  // Each of these frames is a chance to call the other.
  until([frames = 0]() mutable { return ++frames > 200; });
  start();
  play(player, 2);
  EXPECT_EQ(metric_on(*second->metrics(), "datagrams_received_total"), 0);
}

TEST_F(SeveralServers, AServersOwnTokensSayThatTheirAddressesAreAllItsOwn) {
  options.advertise = {"192.0.2.1:7777", "[2001:db8::1]:7777"};
  start_both();
  EXPECT_EQ(parse_token(*server->make_token({}))->first_server_addresses, 2);
  const Buffer minted = *make_token(options.key, {.servers = options.advertise});
  EXPECT_EQ(parse_token(minted)->first_server_addresses, 1);
}

}  // namespace
}  // namespace backstep::testing
