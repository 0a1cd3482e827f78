// What a client learns when its build or its data is not the server's.

#include "tests/scenarios/admission.hpp"
#include "tests/support/folder_of_files.hpp"
#include "tests/support/tuned.hpp"

namespace backstep::testing {
namespace {

using Kind = Mismatch::Kind;
using Side = Mismatch::Side;
using FileDifference = Mismatch::FileDifference;

void expect_mismatch(Scene& scene, GameHandle game, const Mismatch& expected,
                     const std::string& words) {
  const SimulatedClient& client = scene.add(links::good, {.game = std::move(game)});
  expect_refusal(scene, client, ErrorCode::incompatible, words);
  ASSERT_NE(client.core().mismatch(), nullptr) << words;
  EXPECT_EQ(*client.core().mismatch(), expected) << words;
}

GameHandle probe_of_version(std::uint32_t version, std::uint32_t tick_rate = 60) {
  return probe_game([=](BackstepGame& game) {
    game.version = version;
    game.tick_rate = tick_rate;
  });
}

GameHandle tuned(const ScratchFolder& folder, const BackstepGame& table = game_table<Tuned>()) {
  return *LoadedGame::open(table, folder.path());
}

Mismatch of_data(std::string file, FileDifference difference) {
  return {Kind::data,          Side::unknown,   Tuned::info.version,
          Tuned::info.version, std::move(file), difference};
}

TEST(AMismatch, TellsTheGameFromTheVersionAndSaysWhoIsOlder) {
  Scene scene({.game = probe_of_version(5)});
  expect_mismatch(scene, synthetic_game(), {.kind = Kind::game}, "'synthetic'");
  expect_mismatch(scene, probe_of_version(4), {Kind::version, Side::client, 4, 5},
                  "the client is older");
  expect_mismatch(scene, probe_of_version(6, 30), {Kind::version, Side::server, 6, 5},
                  "the server is older");
  expect_mismatch(scene, probe_of_version(5, 30), {Kind::version, Side::unknown, 5, 5},
                  "a tick rate of 30");
}

TEST(AMismatch, NamesTheDataFileThatDiffers) {
  const FolderOfFiles servers({{"rules.txt", "1\n"}, {"maps/bonus.txt", "2"}});
  Scene scene({.game = tuned(servers)});

  const FolderOfFiles changed({{"rules.txt", "1\r\n"}, {"maps/bonus.txt", "3"}});
  expect_mismatch(scene, tuned(changed), of_data("maps/bonus.txt", FileDifference::changed),
                  "'maps/bonus.txt' is not the same on both");
  const FolderOfFiles lacking(Files{{"rules.txt", "1\n"}});
  expect_mismatch(scene, tuned(lacking),
                  of_data("maps/bonus.txt", FileDifference::missing_on_client),
                  "'maps/bonus.txt' is missing on the client");
}

TEST(AMismatch, NamesAFileThatOnlyTheClientHas) {
  const FolderOfFiles servers(Files{{"rules.txt", "1"}});
  const FolderOfFiles clients({{"rules.txt", "1"}, {"maps/bonus.txt", "2"}});
  Scene scene({.game = tuned(servers)});
  expect_mismatch(scene, tuned(clients),
                  of_data("maps/bonus.txt", FileDifference::missing_on_server),
                  "'maps/bonus.txt' is missing on the server");
}

TEST(AMismatch, NamesTheFileThatKeptTheClientFromLoading) {
  const FolderOfFiles servers(Files{{"rules.txt", "1"}});
  Scene scene({.game = tuned(servers)});
  const ScratchFolder empty;
  expect_mismatch(scene, tuned(empty), of_data("rules.txt", FileDifference::missing_on_client),
                  "cannot read the data file 'rules.txt'");
  const FolderOfFiles broken(Files{{"rules.txt", "x"}});
  expect_mismatch(scene, tuned(broken), of_data("rules.txt", FileDifference::changed),
                  "the gain is not a digit");
}

TEST(AMismatch, NamesNoFileIfEitherTableIsOfTheFirstRelease) {
  BackstepGame released = game_table<Tuned>();
  released.abi = 1;
  const FolderOfFiles one(Files{{"rules.txt", "1"}});
  const FolderOfFiles two(Files{{"rules.txt", "2"}});
  Scene old_server({.game = tuned(one, released)});
  expect_mismatch(old_server, tuned(two), of_data("", FileDifference::unknown), "game data");
  Scene new_server({.game = tuned(one)});
  expect_mismatch(new_server, tuned(two, released), of_data("", FileDifference::unknown),
                  "game data");
  new_server.add(links::good, {.game = tuned(one, released)});
  EXPECT_TRUE(
      new_server.run_until([&] { return new_server.clients().back()->confirmed() > Tick{5}; }, 5s));
}

TEST(AMismatch, IsNotReportedForACommentOrForAnotherRefusal) {
  const FolderOfFiles servers(Files{{"rules.txt", "1"}});
  const FolderOfFiles clients(Files{{"rules.txt", "1 with a comment"}});
  Scene scene({.game = tuned(servers)});
  const SimulatedClient& first = scene.add(links::good, {.game = tuned(clients)});
  scene.add();
  ASSERT_TRUE(scene.await_play());
  EXPECT_EQ(first.core().mismatch(), nullptr);
  const SimulatedClient& third = scene.add();
  expect_refusal(scene, third, ErrorCode::room_full, "");
  EXPECT_EQ(third.core().mismatch(), nullptr);
}

TEST(EditedData, ReachesANewRoomWhileARunningRoomKeepsItsOwn) {
  const FolderOfFiles servers(Files{{"rules.txt", "1"}});
  const FolderOfFiles before(Files{{"rules.txt", "1"}});
  const FolderOfFiles after(Files{{"rules.txt", "2"}});
  Scene scene({.game = tuned(servers)});
  const SimulatedClient& early = scene.add(links::good, {.game = tuned(before)});
  ASSERT_TRUE(scene.await_play());

  write_files(servers.path(), {{"rules.txt", "2"}});
  const SimulatedClient& in_new_room =
      scene.add(links::good, {.options = {.room = "new"}, .game = tuned(after)});
  expect_mismatch(scene, tuned(after), of_data("rules.txt", FileDifference::changed),
                  "when the room opened");
  const SimulatedClient& late = scene.add(links::good, {.game = tuned(before)});
  scene.run_for(3s);
  for (const SimulatedClient* client : {&early, &in_new_room, &late}) {
    EXPECT_EQ(client->core().status(), ClientStatus::playing);
    EXPECT_GT(client->audit().agreed, 0U);
    EXPECT_EQ(client->core().stats().desyncs, 0U);
  }
}

}  // namespace
}  // namespace backstep::testing
