// A room whose game goes wrong hurts only itself.

#include <future>

#include "tests/server/app/wild_server.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

class Isolation : public WildServer {
 protected:
  /// Returns the line that says so.
  Json expect_game_failed(Room& guilty) {
    const Json result = result_of(guilty);
    EXPECT_EQ(result.at("reason"), "game_failed");
    const Json line = await_line("game_failed", guilty.name);
    EXPECT_EQ(line.at("match"), guilty.match);
    EXPECT_EQ(line.at("error"), result.at("failure"));
    EXPECT_EQ(line.at("tick"), result.at("tick").get<int>() + 1);
    play_until([&] { return guilty.player.error() != nullptr; });
    EXPECT_EQ(guilty.player.error()->code, ErrorCode::game_failed);
    await_line("match_ended", guilty.name);
    EXPECT_EQ(lines_of("game_failed").size(), 1);
    return line;
  }

  [[nodiscard]] int replay_tool(const std::string& command, const Room& room) const {
    return Process(tool({"replay", command, replay_of(room)}) + wild).wait().value_or(-1);
  }
};

struct Misdeed {
  std::string how;
  std::string call;
  std::string cause;
  Json signal;
  int exit_code = 0;  ///< Of `backstep replay crash`.
};

std::ostream& operator<<(std::ostream& out, const Misdeed& misdeed) {
  return out << misdeed.how << " in " << misdeed.call;
}

struct InATick : Isolation, ::testing::WithParamInterface<Misdeed> {};

TEST_P(InATick, EndsItsOwnMatchWhoseReplayRepeatsIt) {
  const Misdeed& misdeed = GetParam();
  serve(wild);
  open_healthy(2);
  Room& guilty = open("guilty", "at=20,wild=" + misdeed.how + ",in=" + misdeed.call);
  const Json line = expect_game_failed(guilty);
  EXPECT_EQ(line.at("cause"), misdeed.cause);
  EXPECT_EQ(line.at("call"), misdeed.call);
  EXPECT_EQ(line.at("signal"), misdeed.signal);
  EXPECT_EQ(line.at("tick"), 20);
  EXPECT_EQ(replay_tool("verify", guilty), 0);
  EXPECT_EQ(replay_tool("crash", guilty), misdeed.exit_code);
  expect_healthy_unharmed();
}

INSTANTIATE_TEST_SUITE_P(
    Isolation, InATick,
    ::testing::Values(Misdeed{"crash", "step", "crashed", "SIGSEGV", 128 + SIGSEGV},
                      Misdeed{"crash", "save", "crashed", "SIGSEGV", 128 + SIGSEGV},
                      Misdeed{"abort", "step", "crashed", "SIGABRT", 128 + SIGABRT},
                      Misdeed{"exit", "step", "crashed", "exit 3", 3},
                      Misdeed{"kill", "step", "killed", "SIGKILL", 128 + SIGKILL},
                      Misdeed{"throw", "step", "threw", nullptr, 1}));

struct OverAnInput : Isolation, ::testing::WithParamInterface<GameCall> {};

TEST_P(OverAnInput, ACrashEndsTheSendersMatchWhoseReplayRepeatsIt) {
  serve(wild);
  open_healthy(2);
  Room& guilty = open("guilty");
  play_on(guilty);
  guilty.player.poisons = GetParam();
  // Only an input that is late is merged.
  if (GetParam() == GameCall::merge_input)
    guilty.player.set_impairment({.delay = 100ms, .jitter = 50ms});
  EXPECT_EQ(expect_game_failed(guilty).at("call"), to_string(GetParam()));
  EXPECT_EQ(replay_tool("crash", guilty), 128 + SIGSEGV);
  expect_healthy_unharmed();
}

INSTANTIATE_TEST_SUITE_P(Isolation, OverAnInput,
                         ::testing::Values(GameCall::check_input, GameCall::predict_input,
                                           GameCall::merge_input));

TEST_F(Isolation, ACrashInMakingARoomRefusesItsRequestAlone) {
  serve(wild);
  open_healthy(2);
  for (const std::string call : {"load_data", "create", "state_capacity", "start", "save"}) {
    const auto refusal =
        backend->post("/rooms", Json{{"name", call}, {"options", "wild=crash,in=" + call}}.dump());
    EXPECT_EQ(refusal.status, 400);
    EXPECT_EQ(Json::parse(refusal.body).at("error"),
              "the game's " + call + " ended with SIGSEGV at tick 0");
    EXPECT_EQ(await_line("game_failed", call).at("match"), nullptr);
    play_on(*healthy.front());
  }
  EXPECT_TRUE(backend->results().empty());
  expect_healthy_unharmed();
}

TEST_F(Isolation, AClientIsToldWhenTheRoomThatItOpensCrashes) {
  launch(wild);
  WildPlayer opener({.server = options.listen,
                     .match_options = "wild=crash,in=start",
                     .play = {.connect_timeout = patience}});
  until([&] {
    opener.play_frame();
    return opener.error() != nullptr;
  });
  EXPECT_EQ(opener.error()->code, ErrorCode::game_failed);
  await_line("room_failed");
  EXPECT_EQ(lines_of("game_failed").size(), 1);
}

TEST_F(Isolation, ACrashInLoadingAStateEndsOnlyThatMatch) {
  serve(wild);
  open_healthy(2);
  Room& guilty = open("guilty", "wild=crash,in=load");
  play_on(guilty);
  kill_workers();
  EXPECT_EQ(expect_game_failed(guilty).at("call"), "load");
  expect_healthy_unharmed();
}

TEST_F(Isolation, ACrashInClearingUpCostsNoResult) {
  serve(wild);
  open_healthy(2);
  for (const std::string call : {"destroy", "free_data"}) {
    const std::size_t lost = lines_of("worker_lost").size();
    Room& untidy = open(call, "ticks=20,wild=crash,in=" + call);
    EXPECT_EQ(result_of(untidy).at("reason"), "finished");
    play_until([&] { return untidy.player.match_end() != nullptr; });
    untidy.player.leave();
    play_until([&] { return lines_of("worker_lost").size() > lost; });
    EXPECT_EQ(lines_of("worker_lost").back().at("call"), call);
    EXPECT_EQ(lines_of("worker_lost").back().at("room"), call);
  }
  expect_healthy_unharmed();
}

TEST_F(Isolation, AnEndlessLoopEndsItsOwnMatchAndBreaksNoRequest) {
  serve(wild);
  open_healthy(2);
  Room& guilty = open("guilty", "wild=loop,at=20");
  play_until([&] {
    for (const char* const path : {"/healthz", "/metrics", "/rooms"})
      EXPECT_EQ(backend->get(path).status, 200) << path;
    return guilty.player.error() != nullptr;
  });
  const Json line = expect_game_failed(guilty);
  EXPECT_EQ(line.at("cause"), "hung");
  EXPECT_EQ(line.at("call"), "step");
  EXPECT_TRUE(ReplayFile::open(replay_of(guilty))->fatal_call()->in_tick);
  expect_healthy_unharmed();
}

TEST_F(Isolation, SigtermEndsAServerWhoseGameLoops) {
  for (const Words& mode : {Words{}, Words{"--in-process"}}) {
    std::filesystem::remove_all(folder / "data");
    serve(wild + mode + Words{"--drain-time", "0"});
    const Room& stuck = open("stuck", "wild=loop,at=20");
    play_on(stuck, 19);
    play_until([&] { return stuck.player.tick() > Tick{30}; });
    process->signal(SIGTERM);
    EXPECT_EQ(process->wait(), 0);
    EXPECT_EQ(logged("stopped").at("unfinished"), 1);
    rooms.clear();
  }
}

TEST_F(Isolation, ASlowRoomIsLoggedAndPlaysOnInAWorkerOfItsOwn) {
  serve(wild);
  open_healthy(2);
  Room& slow = open("slow", "wild=crawl,at=20");
  EXPECT_EQ(await_line("room_slow", "slow").at("match"), slow.match);
  await_line("match_recovered", "slow");
  EXPECT_GE(workers().size(), 2);
  expect_unharmed(slow);
  expect_healthy_unharmed();
  EXPECT_TRUE(lines_of("worker_lost").empty());
  play_until([&] { return workers().size() == 1; });
}

TEST_F(Isolation, ASlowStartHoldsUpNeitherTicksNorOtherStarts) {
  serve(wild);
  open_healthy(1);
  const std::string gate = folder / "gate";
  std::future<Json> opening = std::async(std::launch::async, [&] {
    return Backend(logged("listening").at("http"), *http_secret(backend_key))
        .open_room({{"name", "slow"}, {"options", "wild=crawl,in=start,until=" + gate}});
  });
  play_until([&] { return backend->rooms().size() == 2; });
  play_on(*healthy.front(), 60);
  play_on(open("quick"));
  save("gate", "");
  EXPECT_EQ(opening.get().at("name"), "slow");
  EXPECT_TRUE(lines_of("worker_lost").empty());
}

TEST_F(Isolation, ALeakEndsItsOwnMatch) {
  serve(wild + Words{"--memory-limit", "64MiB"});
  open_healthy(2);
  Room& guilty = open("guilty", "wild=leak,at=20");
  EXPECT_EQ(expect_game_failed(guilty).at("cause"), "out_of_memory");
  expect_healthy_unharmed();
}

TEST_F(Isolation, StatesThatANeighbourWritesOverArePutBack) {
  serve(wild);
  open_healthy(2);
  open("vandal", "wild=scribble");
  for (const Room* const victim : healthy) await_line("state_restored", victim->name);
  expect_healthy_unharmed();
}

TEST_F(Isolation, ARoomThatMakesOthersCrashIsFoundOutAndTheyAllSurvive) {
  serve(wild);
  open_healthy(8);
  Room& vandal = open("vandal", "wild=smash,at=20");
  expect_game_failed(vandal);
  const std::vector<Json> isolated = lines_of("room_isolated");
  EXPECT_TRUE(isolated.front().at("room").get<std::string>().starts_with("healthy"));
  // One before the first split, one for each halving, and the vandal.
  EXPECT_LE(isolated.size(), 5);
  expect_healthy_unharmed();
}

TEST_F(Isolation, ARoomThatGarblesItsWorkersReportsIsFoundOut) {
  serve(wild);
  open_healthy(2);
  EXPECT_EQ(result_of(open("vandal", "wild=garble,at=20")).at("reason"), "game_failed");
  expect_healthy_unharmed();
}

TEST_F(Isolation, RoomsWaitForAWorkerThatCannotStartAtFirst) {
  serve(wild, {"WILD_CRASHES_ON_LOADING=" + folder / "trigger"});
  open_healthy(2);
  save("trigger", "");
  kill_workers();
  play_until([&] { return lines_of("worker_lost").size() >= 4; });
  std::filesystem::remove(folder / "trigger");
  expect_healthy_unharmed();
  EXPECT_TRUE(lines_of("room_isolated").empty());
}

TEST_F(Isolation, ARoomIsInPlayWhileItMovesSoThatADrainWaitsForIt) {
  serve(wild);
  Room& room = open("room", "wild=crawl,in=create,until=" + save("gate", ""));
  play_on(room);
  std::filesystem::remove(folder / "gate");
  kill_workers();
  EXPECT_EQ(backend->metric("rooms_in_play"), 1);
  save("gate", "");
  expect_unharmed(room);
}

TEST_F(Isolation, SigtermEndsAServerWhoseGameNeverLoads) {
  process.emplace(
      server_command(wild + Words{"--listen", "127.0.0.1:0", "--options", "wild=loop,in=start"}));
  until([&] { return !workers().empty(); });
  process->signal(SIGTERM);
  EXPECT_EQ(process->wait(30s), 0);
}

TEST_F(Isolation, ASlowRoomIsLoggedThoughItHasNoNeighbourAndGetsNone) {
  serve(wild);
  open("slow", "wild=crawl");
  await_line("room_slow", "slow");
  open_healthy(1);
  EXPECT_EQ(workers().size(), 2);
  EXPECT_TRUE(lines_of("match_recovered").empty());
}

TEST_F(Isolation, KillsFromOutsideBlameNobody) {
  serve(wild + Words{"--threads", "2"});
  open_healthy(3);
  EXPECT_EQ(workers().size(), 2);
  // It is nearly always in its step.
  Room& busy = open("busy", "wild=crawl");
  await_line("room_slow", "busy");
  for (int round = 0; round < 4; ++round) {
    play_on(busy, 3);
    kill_workers();
  }
  EXPECT_TRUE(lines_of("room_isolated").empty());
  expect_unharmed(busy);
  expect_healthy_unharmed();
}

TEST_F(Isolation, KillsOfTheWholeServerBlameNobody) {
  serve(wild);
  Room& busy = open("busy", "wild=crawl");
  for (int round = 0; round < 3; ++round) {
    play_on(busy, 3);
    kill_server();
    serve(wild);
  }
  expect_unharmed(busy);
}

TEST_F(Isolation, ClientsAreRecalledAndNeedNoSnapshot) {
  serve(wild);
  open_healthy(1);
  const double before = backend->metric("snapshots_sent_total");
  kill_workers();
  play_on(*healthy.front());
  EXPECT_EQ(healthy.front()->player.stats().reconnects, 1);
  EXPECT_EQ(backend->metric("connections"), 1);
  EXPECT_EQ(backend->metric("snapshots_sent_total"), before);
  EXPECT_TRUE(lines_of("connection_ended").empty());
}

TEST_F(Isolation, ACommandThatHasYetToLandOutlivesItsWorker) {
  serve(trial);
  const Json room = backend->open_room_for_one("waiting");
  ASSERT_EQ(backend->post("/rooms/waiting/commands", "f").status, 200);
  kill_workers();
  const Player& player = join({.token = first_token(room)});
  until([&] { return player.match_end() != nullptr; });
  EXPECT_EQ(player.match_end()->reason, EndReason::finished);
}

TEST_F(Isolation, ACommandThatMakesTheGameFailIsTriedAgainAlone) {
  serve(trial);
  const auto [match, player] = begin_match("doomed");
  ASSERT_EQ(backend->post("/rooms/doomed/commands", "t").status, 200);
  EXPECT_EQ(logged("room_isolated").at("cause"), "threw");
  EXPECT_EQ(logged("match_ended").at("reason"), "game_failed");
}

TEST_F(Isolation, ATickThatOnlyOneRingHadSurvivesAKillOfTheServer) {
  serve(wild);
  open_healthy(1);
  Room& moved = open("moved", "wild=crawl,at=20");
  await_line("match_recovered", "moved");
  play_on(moved, 2);
  kill_server();
  serve(wild);
  expect_unharmed(moved);
  expect_healthy_unharmed();
}

TEST_F(Isolation, NoWorkerOutlivesAKilledSupervisor) {
  serve(wild + Words{"--threads", "3"});
  open_healthy(2);
  play_on(open("stuck", "wild=loop,at=20"), 19);
  const std::vector<int> before = workers();
  ASSERT_EQ(before.size(), 3);
  ::kill(before.front(), SIGSTOP);
  kill_server();
  for (const int worker : before) {
    // Whoever has inherited it may not have waited for it yet.
    until([&] {
      const std::string status = read_file("/proc/" + std::to_string(worker) + "/status");
      return status.empty() || status.find("(zombie)") != std::string::npos;
    });
  }
}

TEST_F(Isolation, AWorkerIsGivenNothingOfTheKey) {
  const std::string key_file = save("secret.key", backend_key);
  launch(wild + Words{"--http", "127.0.0.1:0"}, {"BACKSTEP_KEY_FILE=" + key_file, "KEPT=yes"});
  backend.emplace(logged("listening").at("http"), *http_secret(backend_key));
  open_healthy(1);
  const std::filesystem::path worker = "/proc/" + std::to_string(workers().at(0));
  const std::string given = read_file(worker / "environ") + read_file(worker / "cmdline");
  EXPECT_NE(given.find("KEPT=yes"), std::string::npos);
  EXPECT_EQ(given.find("secret.key"), std::string::npos);
  // The standard streams, its pipe, its socket, its ring and its vitals.
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(worker / "fd")), 7);
}

TEST_F(Isolation, EachRoomOfAGameInGlobalsHasAWorker) {
  serve(wild + Words{"--journal-bytes", "1MiB"}, {"WILD_LIVES_IN_GLOBALS=1"});
  open_healthy(6);
  EXPECT_EQ(workers().size(), 6);
  const std::string last_ring = folder / "data/journal/ring-5";
  EXPECT_TRUE(std::filesystem::exists(last_ring));
  expect_healthy_unharmed();
  play_until([&] { return workers().empty() && !std::filesystem::exists(last_ring); });

  // The rings that are left are still trusted.
  Room& last = open("last");
  play_on(last);
  kill_server();
  serve(wild);
  expect_unharmed(last);
}

}  // namespace
}  // namespace backstep::testing
