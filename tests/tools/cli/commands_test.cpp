// The commands of `backstep` that play or make keys, as real processes.

#include <csignal>
#include <fstream>

#include <gtest/gtest.h>

#include "tests/support/folder_of_files.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using Words = std::vector<std::string>;

Words tool(Words arguments) {
  arguments.insert(arguments.begin(), built_program("backstep"));
  return arguments;
}

/// The value of a key in one of our own JSON lines, without its quotes.
std::string value_of(const std::string& line, const std::string& key) {
  const std::size_t begin =
      line.find_first_not_of('"', line.find('"' + key + "\":") + key.size() + 3);
  return line.substr(begin, line.find_first_of("\",}", begin) - begin);
}

void expect_one_message(const Words& arguments, const std::string& words) {
  Process process(tool(arguments));
  EXPECT_EQ(process.wait(), 1) << words;
  const std::string errors = process.errors();
  EXPECT_NE(errors.find(words), std::string::npos) << errors;
  EXPECT_EQ(errors.find('\n'), errors.size() - 1) << errors;
}

struct Bots : ::testing::Test {
  void launch(const std::string& game, Words flags = {}) {
    flags.insert(flags.begin(),
                 {built_program("backstep-server"), "--game", game, "--listen", "127.0.0.1:0",
                  "--data-dir", folder.path(), "--log-format", "json"});
    server.emplace(std::move(flags));
    address = value_of(server->await_line("\"listening\"").value(), "address");
  }

  ScratchFolder folder;
  std::optional<Process> server;
  std::string address;
};

TEST_F(Bots, SayWhatDiffersFromTheServer) {
  const FolderOfFiles servers(Files{{"rules.txt", "1"}});
  const FolderOfFiles bots(Files{{"rules.txt", "2"}});
  launch(built_module("tuned"), {"--game-data", servers.path()});
  Words words{"bot",         "--server", address, "--game", built_module("tuned"),
              "--game-data", bots.path()};
  expect_one_message(words, "the file 'rules.txt' is not the same on both");

  words.emplace_back("--json");
  Process bot(tool(words));
  EXPECT_EQ(bot.wait(), 1);
  EXPECT_EQ(value_of(bot.output(), "mismatch"), "data");
  EXPECT_EQ(value_of(bot.output(), "older"), "unknown");
  EXPECT_EQ(value_of(bot.output(), "file"), "rules.txt");
  EXPECT_EQ(value_of(bot.output(), "file_difference"), "changed");
}

TEST_F(Bots, AgreeWithEachOtherAndASpectatorThroughAHostName) {
  launch("synthetic");
  const std::string by_name = "localhost" + address.substr(address.rfind(':'));
  const Words common{"bot", "--game", "synthetic", "--server", by_name, "--json"};
  const auto with = [&](const Words& more) {
    Words words = tool(common);
    words.insert(words.end(), more.begin(), more.end());
    return words;
  };
  Process players(
      with({"--count", "2", "--link", "typical", "--inputs", "analog", "--options", "ticks=120"}));
  ASSERT_TRUE(server->await_line("\"match_started\""));
  Process spectator(with({"--spectate"}));
  ASSERT_EQ(players.wait(), 0) << players.errors();
  const std::string hash = value_of(server->await_line("\"match_ended\"").value(), "hash");
  ASSERT_EQ(players.lines().size(), 2U);
  for (const std::string& line : players.lines()) EXPECT_EQ(value_of(line, "hash"), hash);
  ASSERT_EQ(spectator.wait(), 0) << spectator.errors();
  EXPECT_EQ(value_of(spectator.lines().at(0), "hash"), hash);
  EXPECT_EQ(value_of(spectator.lines().at(0), "seat"), "null");
}

TEST_F(Bots, ACrowdSharesSocketsAndAllAgreeWithTheServer) {
  launch("synthetic", {"--min-players", "16"});
  Process crowd(tool({"bot", "--game", "synthetic", "--server", address, "--count", "256",
                      "--rooms", "16", "--options", "state=64", "--ticks", "30", "--json"}));
  ASSERT_EQ(crowd.wait(), 0) << crowd.errors();
  EXPECT_EQ(crowd.lines(R"("tick":30,)").size(), 256U);
  EXPECT_TRUE(server->await_line(R"("address":"127.1.0.)"));
}

TEST_F(Bots, AreToldOfAWrongGameAFullRoomAndAnAbsentServer) {
  launch("duel");
  expect_one_message({"bot", "--game", "synthetic", "--server", address},
                     "the client has the game 'synthetic', but the server has 'duel'");
  {
    const Process pair(tool({"bot", "--game", "duel", "--server", address, "--count", "2"}));
    ASSERT_TRUE(server->await_line("\"match_started\""));
    expect_one_message({"bot", "--game", "duel", "--server", address}, "the room is full");
    expect_one_message({"bot", "--ticks", "5", "--corrupt-at", "6"}, "past --ticks");
  }
  // A stopped server keeps its port, so nothing else can be there.
  server->signal(SIGSTOP);
  expect_one_message({"bot", "--game", "duel", "--server", address}, "no answer from " + address);
  expect_one_message({"bot", "--game", folder / "absent.so", "--server", address}, "absent.so");
  expect_one_message({"bot", "--server", "7777"}, "7777");
}

TEST(Sim, RepeatsItselfAndShowsWhoseLinkIsBad) {
  const Words words =
      tool({"sim", "--players", "3", "--seconds", "10", "--link", "good", "rtt=300,loss=7.5",
            "good", "--outage", "1:2:1.5", "--seed", "9", "--json"});
  Process first(words);
  Process second(words);
  ASSERT_EQ(first.wait(), 0) << first.errors();
  ASSERT_EQ(second.wait(), 0);
  EXPECT_EQ(first.output(), second.output());
  ASSERT_EQ(first.lines().size(), 3U);
  EXPECT_EQ(value_of(first.lines()[0], "freeze_ms"), "0.0");
  EXPECT_GT(std::stod(value_of(first.lines()[1], "freeze_ms")), 1000);
  EXPECT_NEAR(std::stod(value_of(first.lines()[1], "round_trip_ms")), 310, 20);
}

TEST(Sim, SaysWhatIsWrongWithALinkOrAnOutage) {
  expect_one_message({"sim", "--link", "ping=30"}, "'ping=30' is no part of a link");
  expect_one_message({"sim", "--link", ""}, "'' is no part of a link");
  expect_one_message({"sim", "--link", "rtt=50,loss=200"}, "loss is '200', but must be");
  expect_one_message({"sim", "--link", "rtt=100ms"}, "a plain number from 0 to 10000");
  expect_one_message({"sim", "--outage", "9:1:1"}, "from 0 to 3");
  expect_one_message({"sim", "--outage", "0.5:1:1"}, "from 0 to 3");
  expect_one_message({"sim", "--seconds", "5", "--outage", "0:5:1"}, "past --seconds");
}

std::string output_of(const Words& arguments) {
  Process process(tool(arguments));
  EXPECT_EQ(process.wait(), 0) << process.errors();
  return process.output();
}

TEST(Flags, MeanWhatTheySayHoweverTheyAreWritten) {
  const auto play = [](const std::string& seed, const std::string& link) {
    return output_of({"sim", "--players", "1", "--seconds", "1", "--seed", seed, "--link", link});
  };
  const std::string plain = play("10", "rtt=80,loss=9");
  EXPECT_EQ(play("010", " rtt = 80 , loss = 9 "), plain);
  EXPECT_EQ(play("0xa", "loss=9,rtt=80,"), plain);
  EXPECT_NE(play("8", "rtt=80,loss=9"), plain);
}

TEST(Flags, RefuseANumberThatWouldBecomeAnother) {
  const std::pair<Words, std::string> cases[] = {
      {{"sim", "--seed", "-1"}, "--seed: -1 is negative"},
      {{"sim", "--seed", "18446744073709551616"}, "does not fit in 64 bits"},
      {{"sim", "--seconds", "nan"}, "--seconds: 'nan' is not a number"},
      {{"replay", "show", "file", "--tick", ""}, "--tick: '' is not a whole number"}};
  for (const auto& [arguments, words] : cases) {
    Process process(tool(arguments));
    EXPECT_NE(process.wait(), 0);
    EXPECT_NE(process.errors().find(words), std::string::npos) << process.errors();
  }
}

TEST(Output, ThatCannotBeWrittenIsAFailure) {
  Process process({"sh", "-c", R"("$0" sim --seconds 1 >/dev/full)", built_program("backstep")});
  EXPECT_EQ(process.wait(), 1);
  EXPECT_EQ(process.errors(), "backstep: could not write to standard output\n");
}

TEST(Token, IsKeptFromOthersInAnOldFileAndNeverReplacesTheKey) {
  using std::filesystem::perms;
  const ScratchFolder folder;
  output_of({"keygen", "--out", folder / "key"});
  const std::string key = read_file(folder / "key");
  const auto mint = [&](const std::string& out) -> Words {
    return {"token", "--key-file", folder / "key", "--server", "127.0.0.1:7777", "--out", out};
  };
  std::ofstream(folder / "token") << "an older one";
  std::filesystem::permissions(folder / "token", perms::all);
  output_of(mint(folder / "token"));
  EXPECT_EQ(read_file(folder / "token").size(), 2048U);
  EXPECT_EQ(std::filesystem::status(folder / "token").permissions(),
            perms::owner_read | perms::owner_write);

  expect_one_message(mint(folder / "./key"), "the key would be lost");
  EXPECT_EQ(read_file(folder / "key"), key);
}

}  // namespace
}  // namespace backstep::testing
