#include "examples/rts/rts.hpp"

#include <fstream>

#include "replay/saved_game.hpp"
#include "tests/examples/bot_play.hpp"
#include "tools/harness/long_match.hpp"
#include "tools/harness/process.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;
using rts::Rts;
using testing::ScratchFolder;

constexpr std::string_view walled_map =
    "; A wall.\n"
    "1.....#.....2\n"
    "......#......\n"
    "......#......\n"
    ".............\n"
    "#############\n"
    "3.4.5.6.7.8..\n";

std::string replaced(std::string_view original, std::string_view from, std::string_view to) {
  std::string text(original);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

void write(const std::string& path, std::string_view text) {
  std::ofstream(path, std::ios::binary) << text;
}

Expected<GameData> load_map(std::string_view text, const std::string& options = "map=mine") {
  const ScratchFolder folder;
  write(folder / "mine.map", text);
  return host_of<Rts>("", folder.path()).game->load_data(options);
}

void send(SimulatedClient& client, const Rts::Command& command) {
  ASSERT_TRUE(client.core().send(client.core().seats()[0], serialize(command)));
}

TEST(RtsMap, ItsFingerprintIsOfItsCellsHoweverTheFileWasSaved) {
  const std::uint64_t fingerprint = load_map(walled_map)->fingerprint;
  for (const std::string& saved :
       {replaced(walled_map, "\n", "\r\n"), replaced(walled_map, "\n", "\r"),
        replaced(walled_map, "\n", " \t\n\n  "), replaced(walled_map, "\n", " ; note\n"),
        "\xEF\xBB\xBF" + std::string(walled_map),
        std::string(walled_map.substr(0, walled_map.size() - 1))}) {
    const Expected<GameData> data = load_map(saved, "map=mine.map");
    ASSERT_TRUE(data) << data.error().message;
    EXPECT_EQ(data->fingerprint, fingerprint) << saved;
  }
  EXPECT_NE(load_map(replaced(walled_map, "8..", "8.#"))->fingerprint, fingerprint);
}

TEST(RtsMap, ABadOneIsRefusedWithItsLine) {
  const std::pair<std::string, std::string> cases[] = {
      {replaced(walled_map, "8..", "8.x"), "mine.map: line 7: column 13 has 'x'"},
      {replaced(replaced(walled_map, "8..", "8."), "\n", "\r\n"),
       "line 7: the row has 12 cells, but line 2 has 13"},
      {replaced(walled_map, "8..", "8.1"), "line 7: there is a second base 1"},
      {replaced(walled_map, "8", "."), "there is no base 8"},
      {"", "there is no base 1"},
      {"\xFF\xFE" + std::string(walled_map), "line 1: column 1 is not plain text"},
      {std::string(129, '.'), "line 1: the row has 129 cells, but the limit is 128"},
      {replaced(std::string(500, '.'), ".", ".\n"), "line 129: a map has at most 128 rows"}};
  for (const auto& [text, message] : cases) {
    const Expected<GameData> data = load_map(text);
    ASSERT_FALSE(data) << message;
    EXPECT_NE(data.error().message.find(message), std::string::npos) << data.error().message;
  }
  EXPECT_NE(load_map(walled_map, "map=../mine").error().message.find("not inside the data folder"),
            std::string::npos);
  EXPECT_NE(load_map(walled_map, "map=other").error().message.find("cannot read"),
            std::string::npos);
}

TEST(Rts, AClientWithAnotherMapIsToldSoBeforeItPlays) {
  const ScratchFolder ours;
  const ScratchFolder theirs;
  write(ours / "mine.map", walled_map);
  write(theirs / "mine.map", replaced(walled_map, "8..", "8.#"));
  Simulator simulator(host_of<Rts>("map=mine,units=16", ours.path()), 1);
  const SimulatedClient& right = simulator.add_client();
  const SimulatedClient& wrong =
      simulator.add_client({.game = host_of<Rts>("", theirs.path()).game});
  simulator.run_for(2s);

  EXPECT_EQ(right.core().status(), ClientStatus::playing);
  ASSERT_TRUE(wrong.core().error());
  EXPECT_EQ(wrong.core().error()->code, ErrorCode::incompatible);
  EXPECT_NE(wrong.core().error()->message.find("map=mine"), std::string::npos);
  EXPECT_EQ(wrong.core().follower(), nullptr);
  EXPECT_EQ(simulator.record().events_of<room_event::PlayerJoined>().size(), 1U);
}

TEST(Rts, EightBotsPlayThreeThousandUnitsOnTheBadLinkThroughOutagesAndJoins) {
  Simulator simulator(host_of<Rts>("seconds=20"), 1);
  for (std::uint64_t player = 1; player <= 7; ++player) simulator.add_client(on_bad_link(player));
  simulator.run_for(5s);
  simulator.clients()[0]->cut_link(2s);
  simulator.clients()[1]->crash();
  simulator.run_for(3s);
  simulator.add_client(on_bad_link(2));
  simulator.add_client(on_bad_link(8));

  ASSERT_TRUE(run_until_all(simulator, ClientStatus::finished));
  expect_all_at_servers_hash(simulator);
  const SimulatedClient& last = *simulator.clients().back();
  EXPECT_EQ(simulator.clients()[0]->core().stats().rollbacks, 0U);
  const auto state = confirmed_state<Rts>(last);
  EXPECT_GT(state->units.size(), 2950U);
  for (const rts::Army& army : state->armies) EXPECT_TRUE(army.seat);
  const auto result = deserialize<Rts::Result>(last.core().end()->result).value();
  EXPECT_GT(result.kills[result.winning_army], 20U);
}

TEST(Rts, AnOrderMovesOnlyItsSendersUnitsAndLeadsThemAroundRock) {
  const ScratchFolder folder;
  std::string map;
  for (int y = 0; y < 60; ++y) {
    map += std::string(30, '.') + (y < 50 ? '#' : '.') + std::string(29, '.') + '\n';
  }
  map[2 * 61 + 10] = '1';
  write(folder / "wall.map", map +
                                 replaced(std::string(20, '.'), ".", std::string(60, '#') + '\n') +
                                 "2345678" + std::string(53, '#'));
  Simulator simulator(host_of<Rts>("map=wall,units=40", folder.path()), 1);
  SimulatedClient& player = simulator.add_client();
  player.set_inputs(nullptr);
  simulator.run_for(1s);

  const auto before = confirmed_state<Rts>(player);
  rts::March march{.squad = 3, .goal = {50, 8}};
  for (const rts::Unit& unit : before->units)
    march.recruits.push_back(before->units.handle_of(unit));
  send(player, march);
  send(player, rts::March{.squad = 3, .goal = {200, 200}});
  send(player, rts::March{.squad = 4, .goal = {1, 1}});
  simulator.run_for(60s);

  const auto after = confirmed_state<Rts>(player);
  int arrived = 0;
  for (const rts::Unit& unit : after->units) {
    arrived += within(unit.position, rts::Point{50, 8}, 7);
    const rts::Unit* const was = before->units.find(after->units.handle_of(unit));
    if (was != nullptr && unit.army != 0) {
      EXPECT_EQ(unit.squad, was->squad);
    }
  }
  EXPECT_EQ(arrived, 5);
}

TEST(Rts, AFlippedBitIsRepairedWhereverItFalls) {
  Simulator simulator(host_of<Rts>("units=16"), 1);
  SimulatedClient& player = simulator.add_client();
  for (std::uint64_t seed = 1; seed <= 200; ++seed) {
    player.corrupt(player.confirmed() + 5, seed);
    simulator.run_for(1s);
  }
  EXPECT_EQ(player.core().stats().repaired_by_rollback, 200U);
  EXPECT_TRUE(player.audit().silently_wrong.empty());
}

class RtsSavedGame : public ::testing::Test {
 protected:
  /// Three play, and one of them pauses and saves.
  void SetUp() override {
    Simulator simulator(host_of<Rts>("units=400,seconds=20"), 1);
    for (std::uint64_t player = 1; player <= 3; ++player) simulator.add_client(on_bad_link(player));
    SimulatedClient& saver = *simulator.clients()[0];
    simulator.run_for(10s);
    send(saver, rts::Pause{});
    ASSERT_TRUE(run_until_all(simulator, ClientStatus::held));
    simulator.run_for(2s);
    paused_at = saver.confirmed();
    simulator.run_for(2min);
    ASSERT_EQ(saver.confirmed(), paused_at);
    expect_all_at_servers_hash(simulator);
    paused = confirmed_state<Rts>(saver);
    file = encode_saved_game(saver.core().game().identity(), *saver.core().match(),
                             saver.core().follower()->predictor().match().snapshot());
  }

  static Expected<MatchPlan> read(const GameHandle& game, Bytes bytes) {
    const Expected<SavedGame> saved = load_saved_game(game, ReplayFile::from_bytes(bytes));
    if (!saved) return saved.error();
    return MatchPlan{.options = saved->options,
                     .load_save = [snapshot = saved->snapshot] { return snapshot; }};
  }

  Tick paused_at;
  std::unique_ptr<Rts::State> paused;
  Buffer file;
};

TEST_F(RtsSavedGame, ResumesOnAnotherServerWithEachArmyUnderItsOldCommander) {
  const HostConfig host = host_of<Rts>("");
  Simulator simulator(host, 2);
  const Expected<MatchPlan> plan = read(host.game, file);
  ASSERT_TRUE(plan) << plan.error().message;
  ASSERT_TRUE(simulator.host().open_room("default", *plan, simulator.now()));
  for (const std::uint64_t player : {9, 3, 1, 2}) {
    simulator.add_client(on_bad_link(player));
    ASSERT_TRUE(run_until_all(simulator, ClientStatus::held));
    simulator.run_for(2s);
  }

  const auto resumed = confirmed_state<Rts>(*simulator.clients()[0]);
  EXPECT_EQ(simulator.record().matches[0].first_tick, paused_at);
  EXPECT_EQ(serialize(resumed->units), serialize(paused->units));
  for (const auto& client : simulator.clients()) {
    const std::uint8_t army = rts::army_of(*resumed, client->core().seats()[0]).value();
    const PlayerId player = *client->spec().options.player;
    EXPECT_EQ(paused->armies[army].commander.value_or(PlayerId{9}), player);
  }

  send(*simulator.clients()[0], rts::Pause{false});
  const Duration left = host.game->duration_of(paused->ticks_left);
  ASSERT_TRUE(run_until_all(simulator, ClientStatus::finished, left + 5s));
  expect_all_at_servers_hash(simulator);
}

TEST_F(RtsSavedGame, IsRefusedWhenDamagedOrOfAnotherVersion) {
  const GameHandle game = host_of<Rts>("").game;
  EXPECT_FALSE(read(game, Bytes(file).first(file.size() - 1)));
  Buffer flipped = file;
  flipped[file.size() / 2] ^= 1;
  EXPECT_EQ(read(game, flipped).error().code, ErrorCode::damaged);

  BackstepGame newer = game_table<Rts>();
  ++newer.version;
  const Error refusal = read(*LoadedGame::open(newer), file).error();
  EXPECT_EQ(refusal.code, ErrorCode::incompatible);
  EXPECT_NE(refusal.message.find("version"), std::string::npos) << refusal.message;
}

// bench/games/long_match_bench.cpp plays the full forty minutes, with all the units.
TEST(Rts, ALongMatchKeepsItsMemoryAndIsRejoinedAsFastAtItsEnd) {
  const std::vector<MatchSample> samples = play_long_match("units=80", 2min, 4);
  for (const MatchSample& sample : samples) {
    EXPECT_EQ(sample.wrong_ticks, 0U);
    EXPECT_LT(sample.rejoin_time, 2s);
    EXPECT_LT(sample.rejoin_bytes, 2 * samples[0].rejoin_bytes);
    EXPECT_LE(sample.heap_bytes, samples[1].heap_bytes + (128 << 10));
  }
}

}  // namespace
}  // namespace backstep
