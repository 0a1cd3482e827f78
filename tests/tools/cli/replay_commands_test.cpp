#include <iomanip>
#include <sstream>

#include <gtest/gtest.h>

#include "examples/synthetic/synthetic.hpp"
#include "tests/support/folder_of_files.hpp"
#include "tests/support/replay_samples.hpp"
#include "tests/support/tuned.hpp"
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

/// A folder of builds, and files that a build of Tuned with the rules "1" and no fault wrote.
struct Builds : Commands {
  Builds() {
    const FolderOfFiles data(Files{{"rules.txt", "1"}});
    const GameHandle tuned = *LoadedGame::open(game_table<Tuned>(), data.path());
    const GameData loaded = *tuned->load_data("");
    header = {.game = tuned->identity(), .setup = {.data_fingerprint = loaded.fingerprint}};
    header.game.build = "another compiler";
    Match match = *Match::create(tuned, loaded, "");
    EXPECT_TRUE(match.start(header.setup));
    ReplayEncoder encoder = ReplayEncoder::start(header, match.snapshot());
    Desync desync{.match = header.setup, .tick = Tuned::fatal_tick - 1};
    while (match.tick() < desync.tick) {
      desync.agreed_snapshot = copy_of(match.snapshot());
      EXPECT_TRUE(match.advance({}));
      encoder.tick(match.tick(), {}, match.timeline().digest());
    }
    desync.server_snapshot = copy_of(match.snapshot());
    desync.server_digest = match.timeline().digest();
    write_file(report, encode_report({.game = header.game, .desync = desync}));
    last_hash = hex(match.hash());
    sealed = encoder.take();
    write_file(replay, sealed);
  }

  void add_fatal_call(const FatalCall& fatal) const {
    ReplayEncoder encoder = ReplayEncoder::resume(Tuned::fatal_tick - 1);
    encoder.fatal_call(fatal);
    Buffer bytes = sealed;
    ScriptedMatch::flush(encoder, bytes);
    write_file(replay, bytes);
  }

  void add_build(const std::string& name, const Files& files,
                 const std::string& module = "tuned") const {
    std::filesystem::create_directory(games / name);
    std::filesystem::copy_file(built_module(module), games / (name + "/game.so"));
    write_files(games / name, files);
  }

  void add_builds_that_do_not_fit() const {
    write_files(games.path(), {{"broken/game.so", "not a library"}, {"empty/notes", ""}});
    add_build("other", {}, "tally");
    add_build("no-data", {});
    add_build("retuned", {{"rules.txt", "2"}});
    add_build("skewed", {{"rules.txt", "1"}, {"code.txt", "skew"}});
  }

  /// The arguments of `replay COMMAND`, with a build that has the given fault.
  std::vector<std::string> with_code(const std::string& command, const std::string& code) const {
    write_files(folder.path(), {{"rules.txt", "1"}, {"code.txt", code}});
    return {"replay",      command,      replay, "--game", built_module("tuned"),
            "--game-data", folder.path()};
  }

  ScratchFolder games;
  ReplayHeader header;
  std::string last_hash;
  Buffer sealed;
};

TEST_F(Builds, InfoShowsBothFingerprintsAndTheFatalCall) {
  const std::string plain =
      expect({"replay", "info", replay, "--json"}, 0,
             {R"("build_fingerprint":")" + hex(fingerprint(header.game)) + '"',
              R"("data_fingerprint":")" + hex(header.setup.data_fingerprint) + '"'});
  EXPECT_EQ(plain.find("fatal"), std::string::npos);
  add_fatal_call({.call = GameCall::step, .in_tick = true});
  expect({"replay", "info", replay, "--json"}, 0, {R"("fatal_call":"step","fatal_tick":131)"});
  add_fatal_call({GameCall::check_input, false, {1}});
  expect({"replay", "info", replay, "--json"}, 0,
         {R"("fatal_call":"check_input","fatal_tick":130)"});
}

TEST_F(Builds, CrashRepeatsTheFatalCallAndVerifyDoesNot) {
  expect(with_code("crash", "kill"), 1, {"has no fatal call"});
  add_fatal_call({.call = GameCall::step, .in_tick = true});
  expect(with_code("verify", "kill"), 0, {last_hash});
  expect(with_code("crash", "kill"), 128 + SIGKILL, {"step, at tick 131"});
  expect(with_code("crash", "throw"), 1, {"the game's step threw: out of tune"});
  expect(with_code("crash", "mended"), 0, {"Nothing failed"});
  expect(with_code("crash", "skew"), 1, {"another state at tick 20"});
}

TEST_F(Builds, CrashTakesACallWithoutAnArgument) {
  for (const GameCall call : {GameCall::none, GameCall::load, GameCall{99}}) {
    add_fatal_call({.call = call});
    expect(with_code("crash", "kill"), 0, {"at tick 130", "Nothing failed"});
  }
}

TEST_F(Builds, CrashTriesEveryBuildThatFits) {
  add_builds_that_do_not_fit();
  add_build("v1-mended", {{"rules.txt", "1"}});
  add_build("v2-faulty", {{"rules.txt", "1"}, {"code.txt", "throw"}});
  add_fatal_call({.call = GameCall::step, .in_tick = true});
  expect({"replay", "crash", replay, "--games", games.path()}, 1,
         {"'v1-mended'", "'v2-faulty'", "out of tune"});
}

TEST_F(Builds, EveryCommandFindsTheOneThatRecordedTheFile) {
  add_builds_that_do_not_fit();
  add_build("wanted", {{"rules.txt", "1"}});
  const std::string chosen = "using the build 'wanted'";
  expect({"replay", "verify", replay, "--games", games.path()}, 0, {chosen, last_hash});
  expect({"replay", "show", replay, "--games", games.path()}, 0, {chosen, R"("total": 130)"});
  expect({"diff", report, "--games", games.path(), "--json"}, 0,
         {chosen, R"("agrees_with":"server")"});
  expect({"check", "--replay", replay, "--games", games.path(), "--ticks", "5", "--json"}, 0,
         {chosen, R"("deterministic":true)"});
  expect({"check"}, 1, {"--game is required"});
}

TEST_F(Builds, TheOnlyOneWithTheIdentityAndTheDataIsTakenOnTrust) {
  add_builds_that_do_not_fit();
  expect({"replay", "verify", replay, "--games", games.path()}, 1,
         {"using the build 'skewed'", "another state at tick 20"});
}

TEST_F(Builds, AreEachDescribedIfNoneFits) {
  expect({"replay", "verify", replay, "--games", games / "absent"}, 1, {"cannot list the builds"});
  expect({"replay", "verify", replay, "--games", games.path()}, 1, {"has no builds"});
  add_builds_that_do_not_fit();
  add_build("skewed-too", {{"rules.txt", "1"}, {"code.txt", "skew"}});
  expect({"replay", "verify", replay, "--games", games.path()}, 1,
         {"needs tuned version 1 with build fingerprint " + hex(fingerprint(header.game)),
          "data fingerprint " + hex(header.setup.data_fingerprint), "'broken' does not load",
          "'empty' does not load", "'other' is tally version 1", "'no-data' cannot load its data",
          "'retuned' has data fingerprint " + hex(Tuned::Data{.gain = 2}.fingerprint()),
          "'skewed-too' has both, but does not reproduce it"});
}

}  // namespace
}  // namespace backstep::testing
