// One server hosts several builds, which come and go under running matches.

#include "tests/server/app/wild_server.hpp"
#include "tests/support/folder_of_files.hpp"
#include "tests/support/tuned.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;

class Builds : public WildServer {
 protected:
  /// Writes over any module that is there, as `cp` does.
  void install(const std::string& name, const std::string& module, const Files& data = {}) {
    fs::create_directories(games / name);
    fs::copy_file(built_module(module), games / name / "game.so",
                  fs::copy_options::overwrite_existing);
    write_files(games / name, data);
  }

  void serve_games() { serve({"--games", games}); }

  Json reload() {
    const auto response = backend->post("/builds/reload", "");
    EXPECT_EQ(response.status, 200) << response.body;
    return Json::parse(response.body);
  }

  Json builds() { return Json::parse(backend->get("/builds").body); }

  static Words names_in(const Json& list) {
    Words names;
    for (const Json& build : list) names.push_back(build.at("name"));
    return names;
  }

  std::string refusal_of(const Json& request) {
    const auto response = backend->post("/rooms", request.dump());
    EXPECT_EQ(response.status, 400);
    return Json::parse(response.body).at("error");
  }

  Room& open_on(const std::string& build, const std::string& name, std::uint32_t version) {
    Room& room = open(name, "", {{"build", build}}, version);
    play_on(room);
    return room;
  }

  [[nodiscard]] std::size_t copies_kept() const {
    return std::ranges::count_if(fs::recursive_directory_iterator(folder / "data/builds"),
                                 [](const fs::path& file) { return file.filename() == "game.so"; });
  }

  const fs::path games = folder.path() / "games";
};

TEST_F(Builds, APatchShipsUnderARunningMatch) {
  install("v1", "wild");
  serve_games();
  Room& old = open_on("v1", "old", 1);

  install("v2", "wild2");
  EXPECT_EQ(names_in(builds().at("builds")), Words{"v1"});
  EXPECT_EQ(names_in(reload().at("builds")), (Words{"v1", "v2"}));
  Room& fresh = open_on("", "fresh", 2);
  Room& named = open_on("v1", "named", 1);
  EXPECT_EQ(backend->rooms().at(0).at("build"), "v2");

  fs::remove_all(games / "v1");
  const Json listed = reload();
  EXPECT_EQ(names_in(listed.at("builds")), Words{"v2"});
  EXPECT_EQ(listed.at("retired").at(0).at("rooms"), 2);
  EXPECT_EQ(refusal_of({{"name", "late"}, {"build", "v1"}}),
            "that build is retired; new rooms can get v2");
  EXPECT_TRUE(lines_of("match_recovered").empty());

  kill_workers();
  for (Room* const room : {&old, &fresh, &named}) expect_unharmed(*room);
  EXPECT_EQ(result_of(old).at("version"), 1);
  EXPECT_EQ(result_of(fresh).at("version"), 2);
  play_until([&] {
    return builds().at("retired").empty() && workers().size() == 1 &&
           reload().at("retired").empty() && copies_kept() == 1;
  });
}

TEST_F(Builds, WritingOverALoadedModuleDisturbsNoMatch) {
  install("live", "wild");
  serve_games();
  Room& old = open_on("live", "old", 1);
  install("live", "wild2");
  play_on(old);
  EXPECT_EQ(reload().at("builds").at(0).at("version"), 2);
  Room& fresh = open_on("live", "fresh", 2);
  EXPECT_TRUE(lines_of("worker_lost").empty());
  expect_unharmed(old);
  expect_unharmed(fresh);
}

TEST_F(Builds, ARestartResumesEachMatchOnItsOwnBuildEvenIfThatHasBeenDeleted) {
  install("v1", "wild");
  install("v2", "wild2");
  serve_games();
  Room& first = open_on("v1", "first", 1);
  Room& second = open_on("v2", "second", 2);
  kill_server();
  fs::remove_all(games / "v1");
  serve_games();
  EXPECT_EQ(await_line("match_recovered", "first").at("build"), "v1");
  EXPECT_EQ(await_line("match_recovered", "second").at("build"), "v2");
  expect_unharmed(first);
  expect_unharmed(second);
}

TEST_F(Builds, AMatchOfOneGameGoesOnAmongSeveralBuilds) {
  serve(wild);
  Room& room = open_on("", "room", 1);
  kill_server();
  install("v1", "wild");
  install("v2", "wild2");
  serve_games();
  expect_unharmed(room);
}

TEST_F(Builds, OneGamesWorkersKeepItsModuleWhenTheFileIsReplaced) {
  install("only", "wild");
  serve({"--game", games / "only/game.so"});
  Room& room = open_on("", "room", 1);
  fs::remove(games / "only/game.so");
  install("only", "wild2");
  kill_workers();
  expect_unharmed(room);
}

TEST_F(Builds, AClientThatOpensARoomGetsTheBuildThatItMatches) {
  install("a", "trial");
  install("v1", "wild");
  install("v2", "wild2");
  launch({"--games", games});
  const auto dial = [&](std::uint32_t version) -> Room& {
    const std::string name = std::to_string(version);
    return rooms.emplace_back(
        name, "",
        WildPlayer({.server = options.listen, .room = name, .play = {.connect_timeout = patience}},
                   version));
  };
  play_on(dial(1));
  play_on(dial(2));
  play(join({.room = "trial"}), 3);
  EXPECT_EQ(lines_of("match_started", "1").at(0).at("build"), "v1");
  EXPECT_EQ(lines_of("match_started", "2").at(0).at("build"), "v2");

  const WildPlayer& outdated = dial(0).player;
  play_until([&] { return outdated.error() != nullptr; });
  ASSERT_NE(outdated.mismatch(), nullptr) << outdated.error()->message;
  EXPECT_EQ(outdated.mismatch()->kind, Mismatch::Kind::version);
  EXPECT_EQ(outdated.mismatch()->older, Mismatch::Side::client);
  EXPECT_EQ(outdated.mismatch()->server_version, 2);
}

TEST_F(Builds, ABackendMustChooseAmongSeveralGames) {
  install("a", "trial");
  install("b", "wild");
  serve_games();
  EXPECT_EQ(refusal_of({{"name", "room"}}),
            "the server has several games, so say which `build`: a, b");
}

TEST_F(Builds, APatchShipsEvenIfItsFileHasTheOldSizeAndTime) {
  const fs::path module = games / "live/game.so";
  const auto install_reproducibly = [&](const std::string& name) {
    install("live", name);
    fs::resize_file(module, fs::file_size(built_module("wild")) + 4096);
    fs::last_write_time(module, fs::file_time_type::clock::time_point{});
  };
  install_reproducibly("wild");
  serve_games();
  install_reproducibly("wild2");
  EXPECT_EQ(reload().at("builds").at(0).at("version"), 2);
}

/// With --games, and with --game.
struct EditedData : Builds, ::testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(Builds, EditedData, ::testing::Bool());

TEST_P(EditedData, IsSeenByNewRoomsAndEachMatchKeepsItsOwnThroughACrash) {
  install("tuned", "tuned", {{"rules.txt", "0"}});
  const Words flags =
      GetParam() ? Words{"--games", games}
                 : Words{"--game", games / "tuned/game.so", "--game-data", games / "tuned"};
  serve(flags);
  const FolderOfFiles before(Files{{"rules.txt", "1"}});
  const FolderOfFiles after(Files{{"rules.txt", "2"}});
  std::deque<Client<Tuned>> clients;
  const auto play_all = [&](std::int64_t ticks) {
    for (const Client<Tuned>& client : clients) {
      const Tick goal = client.confirmed_tick() + ticks;
      until([&] {
        for (Client<Tuned>& each : clients) each.update(Tuned::Input{});
        if (client.error() != nullptr) throw std::runtime_error(client.error()->message);
        return client.confirmed_tick() >= goal;
      });
    }
  };
  for (const FolderOfFiles* const data : {&before, &after}) {
    fs::copy_file(*data / "rules.txt", games / "tuned/rules.txt",
                  fs::copy_options::overwrite_existing);
    const Json room = backend->open_room_for_one(std::to_string(clients.size()));
    clients.emplace_back(ClientOptions{.token = first_token(room),
                                       .data_folder = data->path(),
                                       .play = {.connect_timeout = patience}});
    play_all(2);
  }
  until([&] {
    return std::ranges::count_if(
               fs::directory_iterator(folder / "data/game-data"),
               [](const fs::path& copy) { return copy.filename() != ".draft"; }) == 2;
  });
  fs::remove(games / "tuned/rules.txt");
  kill_workers();
  play_all(3);
  kill_server();
  serve(flags);
  play_all(3);
  for (const Client<Tuned>& client : clients) EXPECT_EQ(client.stats().desyncs, 0);
}

TEST_F(Builds, AFolderThatCannotBeLoadedIsNamedAndReplacesNothing) {
  install("v1", "wild");
  fs::create_directories(games / "empty");
  fs::create_directories(games / ".uploading");
  serve_games();
  EXPECT_EQ(names_in(builds().at("refused")), Words{"empty"});
  write_files(games / "v1", {{"game.so", "not a library"}});
  const Json listed = reload();
  EXPECT_EQ(names_in(listed.at("refused")), (Words{"empty", "v1"}));
  EXPECT_EQ(names_in(listed.at("builds")), Words{"v1"});
  Room& room = open_on("v1", "room", 1);

  kill_server();
  serve_games();
  EXPECT_EQ(names_in(builds().at("refused")), (Words{"empty", "v1"}));
  expect_unharmed(room);
  expect_unharmed(open_on("v1", "next", 1));
}

TEST_F(Builds, AServerWithoutAnyIsNotReady) {
  fs::create_directories(games);
  serve_games();
  EXPECT_EQ(backend->get("/readyz").status, 503);
  install("v1", "wild");
  reload();
  EXPECT_EQ(backend->get("/readyz").status, 200);
}

TEST_F(Builds, AServerDoesNotStartWithoutOneThatLoads) {
  expect_refusal(server_command({"--listen", "127.0.0.1:0", "--games", games}),
                 "cannot list the builds");
  install("v1", "wild");
  const Words command = server_command({"--listen", "127.0.0.1:0", "--games", games});
  expect_refusal(command, "'v1': the game crashed while it was being loaded, with SIGSEGV",
                 {"WILD_CRASHES_ON_LOADING=/"});
  expect_refusal(command + wild, "either --game or --games");
}

}  // namespace
}  // namespace backstep::testing
