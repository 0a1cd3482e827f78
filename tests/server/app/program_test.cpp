// backstep-server and the backstep program, as real processes.

#include "tests/server/app/program.hpp"

#include <csignal>
#include <random>

#include "text/values.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

TEST_F(Program, BotsPlayDesyncAndEndOnTheServersHash) {
  launch({"--game", "synthetic", "--options", "ticks=60", "--min-players", "3"});
  Process bots(tool({"bot", "--game", "synthetic", "--server", options.listen, "--count", "3",
                     "--corrupt-at", "20", "--json"}));
  ASSERT_EQ(bots.wait(), 0) << bots.errors();
  const Json corrupted = Json::parse(bots.lines().at(0));
  const Json desync = logged("desync");
  EXPECT_EQ(desync.at("tick"), 20);
  EXPECT_EQ(desync.at("seat"), corrupted.at("seat"));
  EXPECT_EQ(desync.at("cause"), "transient");
  EXPECT_EQ(desync.at("fields").at(0).at("path"), corrupted.at("corrupted_field"));
  EXPECT_NE(desync.at("fields").at(0).at("server"), desync.at("fields").at(0).at("client"));
  EXPECT_FALSE(read_file(desync.at("report").get<std::string>()).empty());
  for (const std::string& line : bots.lines()) {
    EXPECT_EQ(Json::parse(line).at("hash"), logged("match_ended").at("hash"));
  }
  process->signal(SIGINT);
  EXPECT_EQ(process->wait(), 0);
}

TEST_F(Program, ATickThatWasJustConfirmedVerifiesWhileTheMatchGoesOn) {
  launch(trial);
  Player& player = join({});
  play(player, 3);
  const std::string replay = logged("match_started").at("replay");
  until([&] { return bool(ReplayFile::open(replay)); });
  play(player, 3);
  const std::string hash = hash_text(player.confirmed_hash());
  Process verify(tool(Words{"replay", "verify", replay, "--json", "--tick",
                            std::to_string(player.confirmed_tick().number)} +
                      trial));
  until([&] { return verify.wait(0ms); });
  ASSERT_EQ(verify.wait(), 0) << verify.errors();
  EXPECT_EQ(Json::parse(verify.output()).at("hash"), hash);
}

TEST_F(Program, PlayerIdsAreStringsInAGamesResultAndState) {
  const Words sprint{"--game", built_module("sprint")};
  launch(sprint);
  const auto result_of = [&](const std::string& id) {
    const std::size_t ended = process->lines("match_ended").size();
    Process bot(
        tool(Words{"bot", "--server", options.listen, "--room", id, "--player", id} + sprint));
    EXPECT_EQ(bot.wait(), 0) << bot.errors();
    until([&] { return process->lines("match_ended").size() > ended; });
    const std::string file = Json::parse(process->lines("match_ended").back()).at("result");
    return Json::parse(read_file(file)).at("result");
  };
  EXPECT_EQ(result_of("7"), (Json{{"winner", "7"}, {"winner_as_integer", 7}}));
  const std::string large = "9007199254740993";
  EXPECT_EQ(result_of(large), (Json{{"winner", large}, {"winner_as_integer", large}}));

  Process show(tool(Words{"replay", "show", logged("match_started").at("replay")} + sprint));
  ASSERT_EQ(show.wait(), 0) << show.errors();
  EXPECT_EQ(Json::parse(show.output()).at("runner"), "7");
}

TEST_F(Program, SaysWhyItCannotStart) {
  const Words anywhere = trial + Words{"--listen", "127.0.0.1:0"};
  expect_refusal(server_command({"--game", folder / "absent.so"}), "absent.so");
  expect_refusal(server_command({}), "--game");
  expect_refusal(server_command(trial + Words{"--listen", "192.0.2.1:7777"}), "--insecure");
  expect_refusal(server_command(trial + Words{"--listen", "7777"}), "not a host and a port");
  expect_refusal(server_command(anywhere + Words{"--min-players", "5"}), "from 1 to 4");
  expect_refusal(server_command(anywhere + Words{"--threads", "-1"}), "--threads");
  expect_refusal(server_command(anywhere + Words{"--threads", "0300"}), "from 1 to 256");
  expect_refusal(server_command(anywhere + Words{"--drain-time", "nan"}), "not a number");
  expect_refusal(server_command(anywhere + Words{"--seat-grace", "604801"}), "0 to 604800");
  expect_refusal(server_command(anywhere + Words{"--report-bytes", "-1"}), "--report-bytes");
  expect_refusal(server_command(anywhere + Words{"--config", save("mac", "# Ours\rthreads = 0\r")}),
                 "--threads");
  expect_refusal(
      tool({"token", "--key-file", save("key", generate_key()), "--server", "192.0.2.1:0"}),
      "no client can reach");
  expect_refusal(server_command(anywhere + Words{"--result-url", "backend/results"}),
                 "--result-url: expected an http:// or https:// URL");
  expect_refusal(server_command(anywhere + Words{"--treads", "2"}), "--treads");
  expect_refusal(server_command(anywhere + Words{"--config", save("typo", "treads = 2")}),
                 "treads");
  expect_refusal(server_command(anywhere + Words{"--key-file", save("short", "abc")}), "64 hex");
  expect_refusal(server_command(anywhere + Words{"--key-file", ""}), "could not open");
  expect_refusal(server_command(anywhere + Words{"--key-file", generate_key()}), "not the key");
  for (const std::string typo : {"BACKSTEP_KEYFILE", "BACKSTEP_GAEM", "BACKSTEP_threads",
                                 "BACKSTEP_MIN_PALYER", "BACKSTEP_HTTPS"}) {
    expect_refusal(server_command(anywhere), typo, {typo + "=1"});
  }

  launch(trial + Words{"--threads", "2", "--http", "127.0.0.1:0"});
  expect_refusal(server_command(anywhere), "locked by another server");
  const Words elsewhere =
      Words{built_program("backstep-server"), "--data-dir", folder / "b"} + trial;
  expect_refusal(elsewhere + Words{"--listen", options.listen, "--threads", "2"}, "already in use");
  expect_refusal(
      elsewhere + Words{"--listen", "127.0.0.1:0", "--http", logged("listening").at("http")},
      "already in use");
}

TEST_F(Program, DoesNotStartWithOptionsThatTheGameRefuses) {
  const Words command =
      server_command({"--game", "synthetic", "--listen", "127.0.0.1:0", "--options", "random=101"});
  expect_refusal(command, "--options: ");
  expect_refusal(command, "random");
}

TEST_F(Program, TakesKeysAndSettingsAsPeopleSaveThem) {
  Process keygen(tool({"keygen"}));
  ASSERT_EQ(keygen.wait(), 0);
  std::string key = keygen.lines().at(0);
  for (char& digit : key) digit = static_cast<char>(std::toupper(digit));
  const std::string key_file = save("key", "\xef\xbb\xbf" + key + "\r\n");
  expect_refusal(tool({"keygen", "--out", key_file}), "File exists");

  const std::string config = save(
      "config", "\xef\xbb\xbf# Ours\r\nthreads = 3  # cores\r\n\r\nkey_file = '" + key_file +
                    "'\r\noptions = \"a=1, b=#2\" # it's two\r\njournal-bytes = \"1MiB\"\r\n"
                    "advertise = [\r\n  '192.0.2.1:1',  # a\r\n  \"[2001:db8::1]:1\",\r\n]\r\n");
  launch(trial, {"BACKSTEP_CONFIG=" + config, "BACKSTEP_PROTOCOL_ID=7", "BACKSTEP_THREADS=2",
                 "BACKSTEP_KEY_FILE=", "BACKSTEP_LOG_FORMAT=text", "BACKSTEP_PORT=udp://[::1]:1",
                 "BACKSTEP_SERVICE_HOST=::1", "BACKSTEP_HTTP_PORT=1", "BACKSTEP_STRICT=ON",
                 "BACKSTEP_PRESET=release", "BACKSTEP_SEEDS=9", "BACKSTEP_HOME=/"});
  EXPECT_EQ(logged("listening").at("threads"), 2);
  EXPECT_EQ(process->errors(), "");

  Process mint(tool({"token", "--key-file", key_file, "--server", "[2001:db8::1]:1",
                     "--protocol-id", "7", "--room", "cup", "--player", "11", "--seat", "2"}));
  ASSERT_EQ(mint.wait(), 0) << mint.errors();
  const std::string token = mint.output();
  join({.token = {token.begin(), token.end()}});
  EXPECT_EQ(logged("player_joined").at("seat"), 2);
  EXPECT_EQ(logged("player_joined").at("player"), "11");
  EXPECT_EQ(logged("match_started").at("options"), "a=1, b=#2");
}

TEST_F(Program, ReadsTomlsEscapesAndNumbersAndAFlagsBareWords) {
  const std::string config = save("config", R"(
options = "motto=\"caf\u00e9\""
threads = 0b11
max_rooms = 4_096
seat-grace = 0.5
insecure = true
advertise = []
journal-bytes = 1MiB  # or "1MiB"
protocol_id = 0xfedcba9876543210
)");
  launch(trial + Words{"--config", config});
  EXPECT_EQ(logged("listening").at("threads"), 3);
  join({.protocol_id = 0xfedcba9876543210});
  EXPECT_EQ(logged("match_started").at("options"), "motto=\"caf\xc3\xa9\"");
}

TEST_F(Program, SaysWhereAConfigFileIsWrong) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"threads = 2\r\n\r\ngame = \"open", "config, line 3: this is not valid TOML"},
           {"threads = 2\nthreads = 3", "config, line 2: this is not valid TOML"},
           {"[=", "config, line 1: this is not valid TOML"},
           {"\n[limits]\nthreads = 2", "config, line 2: \"limits\" is no option"},
           {"min-players = 2\nmin_players = 3", "line 2: \"min_players\" is given twice"},
           {"options = {a = 1}", "line 1: \"options\" must be a string"},
           {"threads = 0300", "from 1 to 256"},
           {"threads = 1.5", "not a whole number"},
           {"threads = []", "--threads"}}) {
    expect_refusal(
        server_command(trial + Words{"--listen", "127.0.0.1:0", "--config", save("config", text)}),
        cause);
  }
}

TEST_F(Program, NeverQuotesAFileThatIsNotToml) {
  const std::string key = generate_key();
  for (const std::string& text : {key, key + '\n', "key = " + key + " x", '[' + key}) {
    Process refused(server_command({"--config", save("secret", text)}));
    EXPECT_GT(refused.wait(), 0);
    EXPECT_NE(refused.errors().find("secret, line 1: "), std::string::npos) << refused.errors();
    EXPECT_EQ(refused.errors().find(key.substr(0, 8)), std::string::npos) << refused.errors();
  }
}

TEST_F(Program, DoesNotTakeAnEmptyKeyFileVariableForNoKey) {
  expect_refusal(server_command(trial + Words{"--listen", "127.0.0.1:0"}),
                 "BACKSTEP_KEY_FILE is empty", {"BACKSTEP_KEY_FILE="});
  launch(trial + Words{"--key-file", save("key", generate_key())}, {"BACKSTEP_KEY_FILE="});
}

TEST_F(Program, OnSigtermItTakesNoNewMatchDrainsFlushesAndExitsZero) {
  launch(trial + Words{"--drain-time", "600", "--http", "127.0.0.1:0"});
  const Words probe = server_command({"--health-check", "--http", logged("listening").at("http")});
  Player& player = join({.room = "old"});
  play(player, 3);
  process->signal(SIGTERM);
  logged("draining");
  Player& latecomer = join({.room = "new"});
  until([&] { return latecomer.error() != nullptr; });
  EXPECT_EQ(latecomer.error()->message, "the server is shutting down");
  Process healthy(probe);
  until([&] { return healthy.wait(0ms); });
  EXPECT_EQ(healthy.wait(), 0);

  play(player, 3);
  ASSERT_TRUE(player.send({Trial::Command::Order::finish}));
  until([&] { return player.match_end() != nullptr; });
  player.leave();
  EXPECT_EQ(process->wait(), 0);
  EXPECT_EQ(verified(logged("match_started").at("replay")).end()->digest,
            player.match_end()->digest);
  EXPECT_EQ(
      Json::parse(read_file(logged("match_ended").at("result").get<std::string>())).at("hash"),
      hash_text(player.confirmed_hash()));
}

TEST_F(Program, KilledAtRandomMomentsItLosesNoConfirmedTick) {
  const Words flags = trial + Words{"--threads", "2", "--min-players", "2"};
  launch(flags);
  std::array<std::map<Tick, std::uint64_t>, 4> confirmed;
  for (std::size_t i = 0; i < confirmed.size(); ++i) {
    const auto note = [&seen = confirmed[i]](const ConfirmedTick& tick) {
      EXPECT_EQ(seen.emplace(tick.tick, tick.digest).first->second, tick.digest);
    };
    join({.room = std::to_string(i % 2), .play = {.on_confirmed = note}});
  }
  for (const Player& player : players) play(player, 3);

  std::mt19937 random(1);
  for (int kill = 0; kill < 3; ++kill) {
    play(players[0], std::int64_t(random() % 40));
    process->signal(SIGKILL);
    process->wait();
    launch(flags);
    EXPECT_EQ(logged("match_recovered").at("epoch"), 0);
  }
  for (const Player& player : players) play(player, 10);
  for (std::size_t room = 0; room < 2; ++room) {
    ASSERT_TRUE(players[room].send({Trial::Command::Order::finish}));
  }
  until([&] { return std::ranges::all_of(players, &Player::match_end); });
  until([&] { return process->lines("match_ended").size() == 2; });

  for (const std::string& line : process->lines("match_started")) {
    ReplayFile replay = verified(Json::parse(line).at("replay"));
    EXPECT_EQ(replay.first_tick(), Tick{0});
    for (auto i = std::stoul(replay.header().room); i < players.size(); i += 2) {
      EXPECT_EQ(players[i].match_end()->digest, replay.end()->digest);
      EXPECT_EQ(players[i].stats().desyncs, 0);
      confirmed[i].erase(Tick{0});
      for (const auto& [tick, digest] : confirmed[i]) {
        EXPECT_EQ(std::uint32_t(replay.read_tick(tick)->digest), std::uint32_t(digest))
            << tick.number;
      }
    }
  }
  players.clear();
}

TEST_F(Program, AMatchThatKillsAServerWithoutWorkerProcessesAgainIsSetAside) {
  for (int death = 0; death < 2; ++death) {
    launch(trial + Words{"--in-process"}, {"TRIAL_IS_DOOMED=1"});
    if (players.empty()) join({});
    until([&] { return process->wait(0ms); });
    EXPECT_EQ(process->wait(), 128 + SIGKILL);
  }
  players.clear();
  launch(trial);
  const Json aside = logged("match_set_aside");
  EXPECT_EQ(aside.at("error"), "it crashed the server again on resuming");
  EXPECT_EQ(verified(aside.at("replay")).last_tick(), Tick{19});
}

}  // namespace
}  // namespace backstep::testing
