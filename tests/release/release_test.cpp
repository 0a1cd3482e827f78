#include <algorithm>
#include <array>

#include "tests/release/layout.h"
#include "tests/release/programs.hpp"

namespace backstep::testing {
namespace {

constexpr std::uint64_t replay_hash = 0x966c0cc16cdb4319;
constexpr std::uint64_t saved_hash = 0x1324f2f70c258539;

TEST(AGameWrittenForTheRelease, BuildsAndPlaysAMatch) {
  const ScratchFolder folder;
  StockServer server(TUG_MODULE, folder.path());
  Process first({TUG_CLIENT, server.address(), "3"});
  Process second({TUG_CLIENT, server.address(), "4"});
  ASSERT_EQ(first.wait(), 0) << first.errors();
  ASSERT_EQ(second.wait(), 0) << second.errors();

  const Json ended = server.await("match_ended");
  const std::string hash = ended.at("hash");
  EXPECT_EQ(first.output(), "finished noise 7 heard 7 slack 0 hash " + hash + '\n');
  EXPECT_EQ(second.output(), first.output());
  const Json result = Json::parse(read_file(ended.at("result").get<std::string>()));
  EXPECT_EQ(result.at("result").at("noise"), 7);
}

TEST(AModuleOfTheRelease, FindsEveryMemberAndConstantAsItWas) {
  for (std::size_t i = 0; release_layout[i].name != nullptr; ++i) {
    EXPECT_EQ(current_layout[i].value, release_layout[i].value) << release_layout[i].name;
  }
}

TEST(AModuleOfTheRelease, LoadsWithZerosForWhatItsTableLacks) {
  const BackstepGame game = load_sums();
  EXPECT_STREQ(game.name, "sums");
  EXPECT_NE(game.bot, nullptr);
  const auto added =
      std::as_bytes(std::span(&game, 1)).subspan(offsetof(BackstepGame, bot) + sizeof game.bot);
  EXPECT_EQ(std::ranges::count(added, std::byte{0}), std::ssize(added));
}

TEST(AModuleOfTheRelease, EmitsEventsAndFinishesInAClient) {
  std::array clients{Session(
      load_sums(), {.offline = Offline{}, .match_options = "ticks=10", .player = PlayerId{42}})};
  std::vector<RawEvent> confirmed;
  play_until(clients, [&] {
    for (const RawEvent& event : clients[0].raw_events()) {
      if (event.stage == EventStage::confirmed) confirmed.push_back(event);
    }
    return clients[0].match_end() != nullptr;
  });
  EXPECT_EQ(clients[0].match_end()->tick, Tick{10});
  ASSERT_EQ(confirmed.size(), 1U);
  EXPECT_EQ(confirmed[0].type, 7U);
  EXPECT_EQ(confirmed[0].key, 42U);
  EXPECT_EQ(confirmed[0].payload().size(), 1U);
}

TEST(AModuleOfTheRelease, PlaysInTheStockServerAndTools) {
  const ScratchFolder folder;
  StockServer server(built_module("sums"), folder.path(), {"--options", "ticks=30"});
  const Json bot = run_tool({"bot", "--server", server.address()}).at(0);
  EXPECT_EQ(bot.at("tick"), 30);
  EXPECT_EQ(bot.at("hash"), server.await("match_ended").at("hash"));
  EXPECT_NO_THROW(run_tool({"check"}));
}

TEST(AReplayOfTheRelease, Verifies) {
  const Json verified = run_tool({"replay", "verify", release_file("sums.replay")}).at(0);
  EXPECT_EQ(verified.at("ticks"), 120);
  EXPECT_EQ(verified.at("cut_short"), false);
  EXPECT_EQ(std::stoull(verified.at("hash").get<std::string>(), nullptr, 16), replay_hash);
}

TEST(AReplayOfTheRelease, PlaysInAClient) {
  std::array clients{Session(load_sums(), {.replay = release_file("sums.replay")})};
  ASSERT_NE(clients[0].playback(), nullptr);
  clients[0].playback()->set_speed(Playback::max_speed);
  play_until(clients, [&] { return clients[0].match_end() != nullptr; });
  EXPECT_EQ(clients[0].match_end()->reason, EndReason::finished);
  EXPECT_EQ(clients[0].confirmed_hash(), replay_hash);
}

TEST(ADesyncReportOfTheRelease, NamesTheFieldAndIsRunAgain) {
  const std::vector<Json> lines = run_tool({"diff", release_file("sums.desync")});
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0].at("tick"), 60);
  EXPECT_EQ(lines[0].at("cause"), "transient");
  EXPECT_EQ(lines[0].at("agrees_with"), "server");
  EXPECT_EQ(lines[1].at("path"), "totals.joins");
  EXPECT_EQ(lines[1].at("server"), "2");
  EXPECT_EQ(lines[1].at("client"), "10");
}

/// Checks that a client begins with the state that was saved, and plays on from it.
void expect_to_go_on_from_the_save(ClientOptions options) {
  std::vector<std::pair<Tick, std::uint64_t>> confirmed;
  options.play.connect_timeout = patience;
  options.play.on_confirmed = [&](const ConfirmedTick& tick) {
    confirmed.emplace_back(tick.tick, tick.hash);
  };
  std::array clients{Session(load_sums(), std::move(options))};
  play_until(clients, [&] { return clients[0].confirmed_tick() >= Tick{60}; });
  EXPECT_EQ(confirmed.front(), std::pair(Tick{50}, saved_hash));
}

TEST(ASaveOfTheRelease, GoesOnOffline) {
  expect_to_go_on_from_the_save({.offline = Offline{.saved_game = release_file("sums.save")}});
}

TEST(ASaveOfTheRelease, GoesOnInAServer) {
  const ScratchFolder folder;
  const StockServer server(built_module("sums"), folder.path(),
                           {"--saved-game", release_file("sums.save")});
  expect_to_go_on_from_the_save({.server = server.address()});
}

}  // namespace
}  // namespace backstep::testing
