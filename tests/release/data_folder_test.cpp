// Today's server on the data folder of a killed one of the release. README.md says what it holds.

#include <algorithm>
#include <csignal>
#include <fstream>
#include <map>

#include <backstep/math/fnv.hpp>
#include <backstep/server/tokens.hpp>

#include "tests/release/programs.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;

enum class Boot : std::uint8_t { same, later };

struct StoredMatch {
  std::string room;
  std::string id;

  [[nodiscard]] std::string replay() const { return "replays/" + id + ".replay"; }
  [[nodiscard]] std::string result() const { return "results/" + id + ".json"; }
};

const StoredMatch finished{"finished", "33e10688680fd58d"};
const StoredMatch league{"league", "927772ec9baf6dfa"};
const StoredMatch closing{"closing", "fbd058f0fd0f04be"};
const StoredMatch opening{"opening", "0264d6ec8e33dbf0"};

/// Where a match should go on from.
struct Resumption {
  std::int64_t tick = 0;
  std::uint32_t epoch = 0;
  std::string hash;
};

Json player(const std::string& id, int seat, int joined) {
  return {{"player", id}, {"seat", seat}, {"joined", joined}};
}

class KilledServersFolder : public ::testing::Test {
 protected:
  void copy_folder(Boot boot) {
    fs::copy(release_file("killed"), folder.path(), fs::copy_options::recursive);
    const std::uint64_t this_boot =
        Fnv64{}.add(read_file("/proc/sys/kernel/random/boot_id")).value();
    const std::uint64_t writers_boot = boot == Boot::same ? this_boot : ~this_boot;
    std::fstream ring(folder / "journal/ring", std::ios::in | std::ios::out | std::ios::binary);
    ring.seekp(8).write(reinterpret_cast<const char*>(&writers_boot), sizeof writers_boot);
    ASSERT_TRUE(ring.flush());
  }

  void start(const std::string& threads = "2") {
    std::ofstream(secrets / "key") << key;
    server.emplace(built_module("sums"), folder.path(),
                   Words{"--key-file", secrets / "key", "--threads", threads});
  }

  void stop() {
    server->signal(SIGTERM);
    EXPECT_EQ(server->wait(), 0) << server->errors();
    EXPECT_EQ(server->lines(R"("level":"error")"), Words{});
  }

  /// With a matchmaker's token, which names only the room and the player.
  Session connect(const StoredMatch& match, std::uint64_t id) {
    const TokenRequest request{
        .servers = {server->address()}, .player = PlayerId{id}, .room = match.room};
    return {load_sums(),
            {.token = value_of(make_token(key, request)), .play = {.connect_timeout = patience}}};
  }

  /// The players come back to their seats, which are in this order, play on and end the match.
  void finish(const StoredMatch& match, const std::vector<std::uint64_t>& ids,
              const Resumption& from) {
    std::vector<Session> clients;
    clients.reserve(ids.size());
    for (const std::uint64_t id : ids) clients.push_back(connect(match, id));
    const auto play_until_all = [&](auto done) {
      play_until(clients, [&] { return std::ranges::all_of(clients, done); });
    };
    play_until_all([&](const Session& one) { return one.confirmed_tick().number > from.tick + 5; });
    for (std::size_t i = 0; i < clients.size(); ++i) EXPECT_EQ(clients[i].seats()[0].index, i);
    ASSERT_TRUE(clients[0].send(Seat{0}, Buffer{1}));
    play_until_all([](const Session& one) { return one.match_end() != nullptr; });

    const Json started = server->await("match_started");
    EXPECT_EQ(started.at("match"), match.id);
    EXPECT_EQ(started.at("resumed"), true);
    EXPECT_EQ(started.at("tick"), from.tick);
    EXPECT_EQ(started.at("epoch"), from.epoch);
    EXPECT_EQ(verify(match, {"--tick", std::to_string(from.tick)}).at("hash"), from.hash);

    ASSERT_TRUE(server->await_line(match.result()));
    const std::string hash = result_of(match).at("hash");
    EXPECT_EQ(std::stoull(hash, nullptr, 16), clients[0].confirmed_hash());
    expect_whole_replay(match);
  }

  /// From tick 0 to the end that the result tells of.
  void expect_whole_replay(const StoredMatch& match) {
    const Json result = result_of(match);
    EXPECT_EQ(result.at("room"), match.room);
    EXPECT_EQ(result.at("reason"), "finished");
    const Json verified = verify(match);
    EXPECT_EQ(verified.at("gaps"), 0);
    EXPECT_EQ(verified.at("cut_short"), false);
    EXPECT_EQ(verified.at("tick"), result.at("tick"));
    EXPECT_EQ(verified.at("hash"), result.at("hash"));
    EXPECT_EQ(verify(match, {"--tick", "0"}).at("tick"), 0);
  }

  Json verify(const StoredMatch& match, Words flags = {}) {
    flags.insert(flags.begin(), {"replay", "verify", folder / match.replay()});
    return run_tool(flags).at(0);
  }

  Json result_of(const StoredMatch& match) {
    return Json::parse(read_file(folder / match.result()));
  }

  std::map<std::string, std::string> replays_and_results() {
    std::map<std::string, std::string> files;
    for (const char* const part : {"replays", "results"}) {
      for (const auto& file : fs::directory_iterator(folder / part)) {
        files[file.path().filename()] = read_file(file);
      }
    }
    return files;
  }

  const std::string key = generate_key();
  ScratchFolder secrets;
  ScratchFolder folder;
  std::optional<StockServer> server;
};

class KilledServersFolderInEitherBoot : public KilledServersFolder,
                                        public ::testing::WithParamInterface<Boot> {
 protected:
  void SetUp() override { copy_folder(GetParam()); }

  void finish_league() {
    const Resumption from_ring{2034, 0, "77cb23e3cbb547d0"};
    const Resumption from_replay{1865, 1, "1770ed6eb7e776d7"};
    finish(league, {11, 12}, GetParam() == Boot::same ? from_ring : from_replay);
    const Json result = result_of(league);
    EXPECT_EQ(result.at("players"),
              Json({player("11", 0, 1), player("12", 1, 1), player("13", 2, 1)}));
    // To the game, those who came back had never been away.
    EXPECT_EQ(result.at("result").at("joins"), 3);
    EXPECT_EQ(result.at("result").at("leaves"), 1);
  }
};

INSTANTIATE_TEST_SUITE_P(, KilledServersFolderInEitherBoot,
                         ::testing::Values(Boot::same, Boot::later), [](const auto& test) {
                           return test.param == Boot::same ? "Same" : "Later";
                         });

TEST_P(KilledServersFolderInEitherBoot, ResumesTheMatchForItsPlayersToFinish) {
  start();
  finish_league();
  stop();
  for (const std::string& file : {finished.replay(), finished.result()}) {
    EXPECT_EQ(read_file(folder / file), read_file(release_file("killed/" + file))) << file;
  }

  const auto before = replays_and_results();
  start();
  stop();
  EXPECT_TRUE(replays_and_results() == before);
  EXPECT_EQ(server->lines(league.id), Words{});
}

TEST_P(KilledServersFolderInEitherBoot, IsRecoveredOnlyOnceIfTheNewServerIsKilledToo) {
  start();
  server->signal(SIGKILL);
  server->wait();
  const auto before = replays_and_results();
  start();
  stop();
  EXPECT_TRUE(replays_and_results() == before);

  start();
  finish_league();
  stop();
}

TEST_P(KilledServersFolderInEitherBoot, IsRecoveredByFewerWorkers) {
  start("1");
  finish_league();
  stop();
}

TEST_P(KilledServersFolderInEitherBoot, KeepsTheRoster) {
  start();
  Session stranger = connect(league, 99);
  std::array<Session, 0> nobody;
  play_until(nobody, [&] {
    stranger.update();
    return stranger.error() != nullptr || stranger.has_state();
  });
  ASSERT_NE(stranger.error(), nullptr);
  EXPECT_EQ(stranger.error()->code, ErrorCode::refused);
}

TEST_F(KilledServersFolder, GivesAResultToAMatchThatEndedInTheRing) {
  copy_folder(Boot::same);
  start();
  stop();
  const Json result = result_of(closing);
  EXPECT_EQ(result.at("tick"), 180);
  EXPECT_EQ(result.at("hash"), "1bd734414a258a31");
  EXPECT_EQ(result.at("digest"), "e544ede75012f88d");
  EXPECT_EQ(result.at("players"), Json({player("21", 0, 1), player("22", 1, 61)}));
  EXPECT_EQ(result.at("result").at("sum"), 1325548167);
  expect_whole_replay(closing);
}

TEST_F(KilledServersFolder, ResumesAMatchThatBeganInTheRing) {
  copy_folder(Boot::same);
  start();
  finish(opening, {31}, {119, 0, "e14f885b58a86add"});
  EXPECT_EQ(result_of(opening).at("players"), Json::array({player("31", 0, 1)}));
  stop();
}

TEST_F(KilledServersFolder, TakesNothingFromTheRingAfterAReboot) {
  copy_folder(Boot::later);
  start();
  finish(closing, {21}, {23, 1, "fb177f3cbcab5e0f"});
  EXPECT_EQ(result_of(closing).at("players"), Json::array({player("21", 0, 1)}));
  stop();
  EXPECT_FALSE(fs::exists(folder / opening.replay()));
  EXPECT_FALSE(fs::exists(folder / opening.result()));
}

}  // namespace
}  // namespace backstep::testing
