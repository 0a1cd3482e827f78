#include <iomanip>
#include <sstream>

#include <gtest/gtest.h>

#include "examples/synthetic/synthetic.hpp"
#include "tests/support/replay_samples.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

std::string hex(std::uint64_t hash) {
  std::ostringstream text;
  text << std::hex << std::setfill('0') << std::setw(16) << hash;
  return text.str();
}

struct Commands : ::testing::Test {
  /// Runs `backstep`, and expects its exit code, each of `parts` somewhere in what it prints, and
  /// nothing there that a terminal would act on.
  static std::string expect(std::vector<std::string> arguments, int exit_code,
                            const std::vector<std::string>& parts) {
    arguments.insert(arguments.begin(), built_program("backstep"));
    Process process(arguments);
    EXPECT_EQ(process.wait(), exit_code);
    const std::string text = process.output() + process.errors();
    for (const std::string& part : parts) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text);
    EXPECT_TRUE(std::ranges::all_of(text, [](char c) {
      return c == '\n' || (c >= ' ' && c <= '~');
    })) << text;
    return process.output();
  }

  ScratchFolder folder;
  std::string game = built_module("tally");
  std::string replay = write_file(folder / "a.replay", sample_replay());
  std::string report = write_file(folder / "a.desync", encode_report(sample_report()));
};

TEST_F(Commands, InfoNeedsNoGame) {
  expect({"replay", "info", replay}, 0,
         {"tally", "lobby\\u001b", "2027-01-15T08:00:00Z", "finished"});
  expect({"replay", "info", replay, "--json"}, 0,
         {R"("ticks":250)", R"("match":"0000000000000abc")"});
  expect({"replay", "info", report}, 1, {"a.desync: this is not a Backstep replay"});
  expect({"replay", "info", folder.path()}, 1, {"not a regular file"});
}

TEST_F(Commands, VerifyGivesTheHashOfATick) {
  expect({"replay", "verify", replay, "--game", game, "--tick", "77", "--json"}, 0,
         {R"("ticks":250)", R"("hash":")" + hex(sample_hashes()[77]) + '"'});
  expect({"replay", "verify", replay, "--game", game, "--tick", "251"}, 1, {"from 0 to 250"});
  expect({"replay", "verify", replay, "--game", "synthetic"}, 1, {"'synthetic'", "'tally'"});
}

TEST_F(Commands, VerifyTellsACutFromDamage) {
  Buffer bytes = sample_replay();
  bytes.pop_back();
  expect({"replay", "verify", write_file(replay, bytes), "--game", game}, 0, {"is cut short"});
  bytes[bytes.size() / 2] ^= 1;
  expect({"replay", "verify", write_file(replay, bytes), "--game", game}, 1, {"damaged at byte"});
}

TEST_F(Commands, TheRecordedNameChoosesAnExampleButNeverALibrary) {
  ScriptedMatch match(synthetic::game(), "state=16", 2);
  write_file(replay, match.record_all(Tick{30}));
  expect({"replay", "verify", replay}, 0, {hex(match.match().hash())});
  expect({"replay", "show", replay}, 0, {"{\n  \""});

  ReplayHeader header = match.header();
  header.game.name = game;
  write_file(replay, ReplayEncoder::start(header, match.match().snapshot()).take());
  expect({"replay", "verify", replay}, 1, {"give that game's library with --game"});
}

TEST_F(Commands, ShowPrintsEveryDigit) {
  EXPECT_EQ(expect({"replay", "show", replay, "--game", game, "--tick", "1"}, 0, {}), R"({
  "last_tick": 250,
  "seed": 18446744073709551615,
  "counters": [
    {
      "total": 0.0000000002,
      "joined": 1
    },
    {
      "total": 0,
      "joined": null
    }
  ],
  "motto": "\"\u001b[2J\u00e9",
  "phase": {
    "index": 1,
    "value": 0
  },
  "spare": []
}
)");
}

TEST_F(Commands, DiffNamesTheFieldAndTakesASide) {
  expect({"diff", report}, 0, {"reproducible", "counters[0].total", "lsb", "odd\\n"});
  expect({"diff", report, "--game", game, "--json"}, 0,
         {R"("player":"7")", R"("tick":123)", R"("agrees_with":"server")",
          R"({"path":"counters[0].total")"});
  expect({"diff", report, "--game", "synthetic"}, 1, {"counters[0].total", "'synthetic'"});
}

TEST_F(Commands, DiffFindsMissingStatesInTheReplay) {
  DesyncReportFile bare = sample_report();
  bare.desync.agreed_snapshot = bare.desync.server_snapshot = {};
  write_file(report, encode_report(bare));
  expect({"diff", report}, 0, {"no_server_state", "--replay"});
  expect({"diff", report, "--replay", replay, "--game", game}, 0, {"counters[0].total"});
}

}  // namespace
}  // namespace backstep::testing
