// backstep-server processes that share a redis-server, and clients that reach them over loopback.

#include <future>

#include "tests/server/app/program.hpp"
#include "tests/support/folder_of_files.hpp"
#include "tests/support/tuned.hpp"
#include "tools/harness/process_tree.hpp"
#include "tools/harness/redis_server.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

class RealFleet : public Program {
 protected:
  struct Member {
    ScratchFolder data;
    std::optional<Process> process;
    std::string address = "127.0.0.1:0";
    std::optional<Backend> api;

    [[nodiscard]] std::size_t count(const std::string& event) const {
      return process->lines(R"("event":")" + event + '"').size();
    }
    /// With its workers.
    void signal(int number) const {
      for (const int worker : children_of(process->id())) ::kill(worker, number);
      process->signal(number);
    }
  };

  struct Match {
    std::string name;
    std::string id;
    Player* player = nullptr;
  };

  /// A second start is on the same address and folder.
  void launch(Member& member, const Words& flags = {}) {
    member.process.emplace(Words{built_program("backstep-server"), "--data-dir", member.data.path(),
                                 "--listen", member.address, "--http", "127.0.0.1:0", "--key-file",
                                 key_file, "--log-format", "json", "--store", store_url,
                                 "--journal-bytes", "1MiB"} +
                           (flags.empty() ? trial : flags));
    until([&] { return member.count("listening") > 0 || member.process->wait({}); });
    const Json line = Json::parse(member.process->lines("listening").at(0));
    member.address = line.at("address");
    member.api.emplace(line.at("http"), *http_secret(backend_key));
  }

  void launch_fleet(std::size_t count) {
    while (members.size() < count) launch(members.emplace_back());
    for (Member& member : members) await_servers(member, count);
  }

  void await_servers(Member& member, std::size_t count) {
    until([&] {
      return member.api->metric("store_up") == 1 &&
             member.api->metric("fleet_servers") == double(count);
    });
  }

  Player& dial(const Json& holder) {
    return players.emplace_back(
        ClientOptions{.token = token_in(holder),
                      .play = {.connect_timeout = patience, .reconnect_timeout = patience}});
  }

  Match begin(Member& member, const std::string& name) {
    const Json room = member.api->open_room_for_one(name);
    Player& player = dial(room.at("tokens").at(0));
    play(player, 10);
    return {name, room.at("match"), &player};
  }

  /// The players go on playing meanwhile.
  Backend::Response post_aside(Member& member, const std::string& path,
                               const std::string& body = "") {
    std::future answer =
        std::async(std::launch::async, [&] { return member.api->post(path, body); });
    until([&] { return answer.wait_for(0s) == std::future_status::ready; });
    return answer.get();
  }

  /// The match plays on and finishes. Every server that is running has its one result, which its
  /// player has been told, and one has all of its replay, which this returns.
  ReplayFile expect_one_result(const Match& match) {
    play(*match.player, 10);
    until([&] { return match.player->status() == ClientStatus::playing; });
    finish_match(*match.player);
    std::vector<std::string> replays;
    for (Member& member : members) {
      if (member.process->wait({})) continue;
      Backend::Response answer;
      until([&] { return (answer = member.api->get("/results/" + match.id)).status == 200; });
      EXPECT_EQ(Json::parse(answer.body).at("digest"),
                hash_text(match.player->match_end()->digest));
      EXPECT_EQ(std::ranges::count(matches_in(member.api->results()), match.id), 1);
      if (std::filesystem::exists(member.data / ("results/" + match.id + ".json")) ||
          !member.process->lines(R"("event":"match_ended","room":")" + match.name + '"').empty())
        replays.push_back(member.data / ("replays/" + match.id + ".replay"));
    }
    EXPECT_EQ(replays.size(), 1);
    ReplayFile replay = verified(replays.at(0));
    EXPECT_EQ(replay.first_tick(), Tick{0});
    EXPECT_EQ(std::ranges::count(replay.chapters(), false, &ReplayFile::Chapter::follows), 1);
    return replay;
  }

  void TearDown() override {
    for (const Member& member : members) {
      if (HasFailure() && member.process)
        std::puts((member.process->output() + member.process->errors()).c_str());
    }
  }

  RedisServer redis;
  std::string store_url = redis.url();
  std::string key_file = save("fleet.key", backend_key);
  std::deque<Member> members;
};

TEST_F(RealFleet, ARoomMovesAndAnyServerTakesRequestsForIt) {
  launch_fleet(3);
  const Match match = begin(members[0], "final");
  const Json to{{"to", members[1].address}};
  EXPECT_EQ(post_aside(members[0], "/rooms/final/move", to.dump()).body, to.dump() + '\n');
  EXPECT_EQ(matches_in(members[1].api->rooms()), Words{match.id});

  Backend& other = *members[2].api;
  EXPECT_EQ(other.post("/rooms", R"({"name": "final"})").status, 409);
  EXPECT_EQ(other.post("/rooms/final/kick", R"({"player": 8})").status, 400);
  EXPECT_EQ(other.post("/rooms/nowhere/kick", R"({"player": 8})").status, 404);
  EXPECT_EQ(Json::parse(other.get("/servers").body).at("servers").size(), 3);
  const Player& spectator = dial(
      other.token({{"room", "final"}, {"player", 9}, {"spectate", true}, {"match", match.id}}));
  play(spectator, 10);
  EXPECT_EQ(post_aside(members[2], "/rooms/final/move").status, 200);
  play(spectator, 10);

  EXPECT_EQ(expect_one_result(match).header().setup.epoch, 0);
  const Player& latecomer =
      dial(members[1].api->token({{"room", "final"}, {"player", 7}, {"match", match.id}}));
  until([&] { return latecomer.match_end() != nullptr; });
}

TEST_F(RealFleet, AMoveThatCannotBeMadeIsRefusedWithItsCause) {
  launch_fleet(1);
  launch(members.emplace_back(), {"--game", "arena"});
  await_servers(members[0], 2);
  const Match match = begin(members[0], "final");
  const auto expect_refused = [&](const std::string& room, const std::string& body, int status,
                                  const std::string& cause) {
    const Backend::Response answer = post_aside(members[0], "/rooms/" + room + "/move", body);
    EXPECT_EQ(answer.status, status) << answer.body;
    EXPECT_NE(answer.body.find(cause), std::string::npos) << answer.body;
  };
  expect_refused("nowhere", "", 404, "no room");
  expect_refused("final", R"({"to": "there"})", 400, "to");
  expect_refused("final", R"({"to": ""})", 400, "to");
  expect_refused("final", R"({"to": "127.0.0.1:1"})", 400,
                 "no server of the fleet has the address");
  expect_refused("final", "{}", 503, "no other server of the fleet has the room's build");
  expect_refused("final", Json{{"to", members[1].address}}.dump(), 503,
                 "does not have the match's build");
  EXPECT_EQ(expect_one_result(match).header().setup.epoch, 0);
}

TEST_F(RealFleet, MatchesOutliveTheirServerAndItsDisk) {
  launch_fleet(3);
  const std::array matches{begin(members[0], "one"), begin(members[0], "two"),
                           begin(members[0], "three")};
  play(*matches[2].player, 60);
  members[0].signal(SIGKILL);
  members[0].process->wait();
  until([&] { return members[1].count("match_started") + members[2].count("match_started") == 3; });
  for (const Match& match : matches) EXPECT_EQ(expect_one_result(match).header().setup.epoch, 1000);

  // Its folder has the matches as unfinished, and gives them no second result.
  launch(members[0]);
  until([&] { return members[0].count("room_fenced") == 3; });
  EXPECT_EQ(members[0].api->results().size(), 3);
  EXPECT_EQ(members[0].count("match_recovered"), 0);
}

TEST_F(RealFleet, AServerWithOtherDataLeavesTheMatchToOneThatCanPlayIt) {
  const FolderOfFiles old_data(Files{{"rules.txt", "1"}});
  const FolderOfFiles new_data(Files{{"rules.txt", "2"}});
  const auto launch_with = [&](const FolderOfFiles& data) {
    launch(members.emplace_back(), {"--game", built_module("tuned"), "--game-data", data.path()});
  };
  launch_with(old_data);
  launch_with(new_data);
  await_servers(members[0], 2);
  Client<Tuned> client({.token = first_token(members[0].api->open_room_for_one("final")),
                        .data_folder = old_data.path(),
                        .play = {.connect_timeout = patience, .reconnect_timeout = patience}});
  const auto play_until = [&](auto done) {
    until([&] {
      client.update(Tuned::Input{});
      if (client.error() != nullptr) throw std::runtime_error(client.error()->message);
      return done();
    });
  };
  play_until([&] { return client.confirmed_tick() >= Tick{10}; });
  members[0].signal(SIGKILL);
  play_until([&] { return members[1].count("room_declined") == 1; });
  launch_with(old_data);
  play_until([&] { return client.confirmed_tick() >= Tick{20}; });
  EXPECT_EQ(members[1].count("match_set_aside"), 0);
  EXPECT_EQ(members[2].count("room_taken_over"), 1);
}

TEST_F(RealFleet, AServerThatRestartsWithAnotherGameLeavesItsMatchToTheOthers) {
  launch_fleet(1);
  const Match match = begin(members[0], "final");
  members[0].signal(SIGKILL);
  members[0].process->wait();
  launch(members[0], {"--game", "arena"});
  until([&] { return members[0].count("room_declined") == 1; });
  launch(members.emplace_back());
  until([&] { return members[1].count("match_started") == 1; });
  expect_one_result(match);
}

TEST_F(RealFleet, RoomsThatArriveTogetherKeepToTheServersLimit) {
  launch(members.emplace_back(), trial + Words{"--drain-time", "2"});
  launch(members.emplace_back(), trial + Words{"--max-rooms", "2"});
  await_servers(members[0], 2);
  for (const char* const name : {"one", "two", "three", "four"}) begin(members[0], name);
  members[0].process->signal(SIGTERM);
  until([&] { return members[0].process->wait({}) && members[1].count("match_started") >= 2; });
  EXPECT_EQ(members[1].api->rooms().size(), 2);
}

TEST_F(RealFleet, AFrozenServerThatWakesIsFenced) {
  launch_fleet(2);
  const Match match = begin(members[0], "final");
  play(*match.player, 60);
  members[0].signal(SIGSTOP);
  // It will find this when it wakes, and finish its own copy of the match.
  ASSERT_TRUE(match.player->send({Trial::Command::Order::finish}));
  until([&] { return members[1].count("match_started") == 1; });
  members[0].signal(SIGCONT);
  until([&] { return members[0].count("room_fenced") == 1 && members[0].api->rooms().empty(); });
  EXPECT_EQ(members[0].count("match_ended"), 0);
  if (match.player->match_end() == nullptr) expect_one_result(match);
}

TEST_F(RealFleet, AServerThatLosesOnlyItsLeaseKeepsItsPlayersAndTheirMatch) {
  launch(members.emplace_back());
  launch(members.emplace_back(), trial + Words{"--seat-grace", "1"});
  await_servers(members[0], 2);
  const Match match = begin(members[0], "final");
  members[0].process->signal(SIGSTOP);  // Its worker plays on.
  play(*match.player, 9 * std::int64_t{Trial::info.tick_rate});
  members[0].process->signal(SIGCONT);
  EXPECT_EQ(expect_one_result(match).header().setup.epoch, 0);
}

TEST_F(RealFleet, AFolderWithItsUnfinishedMatchesNeedsTheStoreAndAnOrphanCanBeDeleted) {
  launch_fleet(2);
  members[0].api->open_room_for_one("final");
  members[0].signal(SIGKILL);
  members[0].process->wait();
  Process alone(Words{built_program("backstep-server"), "--data-dir", members[0].data.path(),
                      "--listen", "127.0.0.1:0"} +
                trial);
  until([&] { return alone.wait({}).has_value(); });
  EXPECT_NE(alone.errors().find("unfinished matches of a fleet"), std::string::npos);

  until([&] { return members[1].api->send("DELETE", "/rooms/final").status == 200; });
  until([&] { return members[1].count("match_ended") == 1; });
}

TEST_F(RealFleet, AFullStoreRefusesAMoveButTakesTheRoomsOfAServerThatStops) {
  launch_fleet(2);
  const Match match = begin(members[0], "final");
  ASSERT_EQ(redis.call({"CONFIG", "SET", "maxmemory", "1"}), "OK\n");
  until([&] { return members[0].count("store_full") == 1; });
  const Backend::Response answer = post_aside(members[1], "/rooms/final/move");
  EXPECT_EQ(answer.status, 503);
  EXPECT_NE(answer.body.find("out of memory"), std::string::npos) << answer.body;
  members[0].process->signal(SIGTERM);
  until([&] { return members[0].process->wait({}) && members[1].count("match_started") == 1; });
  EXPECT_EQ(expect_one_result(match).header().setup.epoch, 0);
}

TEST_F(RealFleet, NothingIsLostWhenTheStoreIsKilledAndComesBackEmpty) {
  launch_fleet(2);
  const std::string earlier = members[1].api->stop_a_match("earlier");
  until([&] { return members[1].count("match_ended") == 1; });
  const Match playing = begin(members[0], "playing");
  redis.kill();
  until([&] { return members[0].count("store_down") == 1; });
  const std::string meanwhile = members[0].api->stop_a_match("meanwhile");
  play(*playing.player, 120);
  EXPECT_EQ(members[0].api->metric("results_waiting"), 1);
  EXPECT_EQ(members[0].api->get("/results/" + meanwhile).status, 404);
  EXPECT_EQ(members[0].api->get("/results").status, 503);
  EXPECT_EQ(members[1].api->post("/tokens", R"({"room": "playing", "player": 8})").status, 503);

  redis.restart();
  until([&] { return members[0].count("match_ended") == 1; });
  EXPECT_EQ(matches_in(members[1].api->results()), (Words{earlier, meanwhile}));
  EXPECT_EQ(members[1].count("room_taken_over"), 0);
  members[0].signal(SIGKILL);
  members[0].process->wait();
  until([&] { return members[1].count("match_started") == 1; });
  expect_one_result(playing);
}

TEST_F(RealFleet, ARollingRestartEndsNoMatch) {
  launch_fleet(3);
  std::deque<Match> matches;
  for (std::size_t i = 0; i < 6; ++i)
    matches.push_back(begin(members[i % 3], "room " + std::to_string(i)));
  const Json waiting = members[0].api->open_room_for_one("waiting");
  for (Member& member : members) {
    member.process->signal(SIGTERM);
    until([&] { return member.process->wait({}).has_value(); });
    EXPECT_EQ(Json::parse(member.process->lines(R"("event":"stopped")").at(0)).at("unfinished"), 0);
    EXPECT_EQ(member.count("match_ended"), 0);
    launch(member);
    await_servers(member, 3);
  }
  matches.push_back({"waiting", waiting.at("match"), &dial(waiting.at("tokens").at(0))});
  for (const Match& match : matches) EXPECT_EQ(expect_one_result(match).header().setup.epoch, 0);
}

TEST_F(RealFleet, AWorkerThatIsKilledDuringAMoveLosesNoMatch) {
  launch_fleet(2);
  const Match match = begin(members[0], "final");
  for (int frames = 0; frames < 200; frames += 40) {
    std::future moved = std::async(std::launch::async,
                                   [&] { return members[0].api->post("/rooms/final/move", ""); });
    until([left = frames]() mutable { return left-- == 0; });
    for (const int worker : children_of(members[frames / 40 % 2].process->id()))
      ::kill(worker, SIGKILL);
    until([&] { return moved.wait_for(0s) == std::future_status::ready; });
    play(*match.player, 20);
  }
  expect_one_result(match);
}

TEST_F(RealFleet, AllThatIsStoredExpiresAndNoLogHasThePassword) {
  EXPECT_EQ(redis.call({"ACL", "SETUSER", "fleet", "on", ">swordfish", "~backstep:*", "+@all"}),
            "OK\n");
  store_url = "redis://fleet:swordfish@" + redis.address();
  launch_fleet(2);
  expect_one_result(begin(members[0], "ended"));
  begin(members[0], "playing");
  EXPECT_EQ(post_aside(members[0], "/rooms/playing/move").status, 200);
  const std::string counts = redis.call({"INFO", "keyspace"});
  const std::string keys =
      counts.substr(counts.find("keys=") + 5, counts.find(',') - counts.find("keys=") - 5);
  EXPECT_NE(counts.find(",expires=" + keys + ','), std::string::npos) << counts;

  store_url = "redis://fleet:swordfish2@" + redis.address();
  launch(members.emplace_back());
  until([&] { return members[2].count("store_down") == 1; });
  EXPECT_EQ(members[2].api->get("/readyz").status, 503);
  for (const Member& member : members)
    EXPECT_EQ((member.process->output() + member.process->errors()).find("swordfish"),
              std::string::npos);
}

TEST_F(RealFleet, ALibrarysServersMakeAFleetToo) {
  options.store = redis.url();
  start();
  ServerOptions others = options;
  const ScratchFolder other_folder;
  others.listen = "127.0.0.1:0";
  others.data_dir = other_folder.path();
  Server other = *Server::start(game_table<Trial>(), others);
  Player& player = join({.room = "final"});
  play(player, 10);
  until([&] { return server->servers()->size() == 2; });
  std::future moved = std::async(std::launch::async, [&] { return server->move_room("final"); });
  until([&] { return moved.wait_for(0s) == std::future_status::ready; });
  EXPECT_EQ(*moved.get(), other.address());

  // A client that knows only the room's name and its old server finds it too.
  play(join({.room = "final"}), 10);
  EXPECT_TRUE(server->rooms()->empty());
  const std::uint64_t match = other.rooms()->at(0).match;
  ASSERT_TRUE(server->send_command("final", finish_order));
  until([&] { return player.match_end() != nullptr; });
  EXPECT_EQ(server->result(match)->end.digest, player.match_end()->digest);
  EXPECT_EQ(server->results()->results.size(), 1);
}

}  // namespace
}  // namespace backstep::testing
