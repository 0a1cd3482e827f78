#include "sim/game/data_cache.hpp"

#include <thread>

#include <gtest/gtest.h>

#include "sim/game/loaded_game.hpp"
#include "tests/support/folder_of_files.hpp"
#include "tests/support/tuned.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct SharedData : ::testing::Test {
  static inline std::atomic<int> loads;
  static inline std::atomic<int> frees;
  static inline std::atomic<bool> held_up;

  static BackstepGame counting_table() {
    loads = frees = 0;
    BackstepGame table = game_table<Tuned>();
    table.load_data = [](auto... arguments) {
      void* const data = game_table<Tuned>().load_data(arguments...);
      ++loads;
      held_up.wait(true);
      return data;
    };
    table.free_data = [](void* data) {
      ++frees;
      game_table<Tuned>().free_data(data);
    };
    return table;
  }

  static std::int64_t gain(const GameData& data) {
    return static_cast<const Tuned::Data*>(data.data.get())->gain;
  }

  [[nodiscard]] GameHandle open_unwatched() const {
    BackstepGame table = counting_table();
    table.watch_data = nullptr;
    return *LoadedGame::open(table, folder.path());
  }

  /// As if the rules had been written `age` ago.
  void write_rules(const std::string& text, std::chrono::seconds age) const {
    write_files(folder.path(), {{"rules.txt", text}});
    fs::last_write_time(folder / "rules.txt", began - age);
  }

  const fs::file_time_type began = fs::file_time_type::clock::now();
  const ScratchFolder folder;
  GameHandle game = *LoadedGame::open(counting_table(), folder.path());
};

TEST_F(SharedData, IsNotLoadedAgainWhileItsFolderIsUnchanged) {
  write_rules("1", 1h);
  const GameData first = *game->load_data("");
  EXPECT_EQ(game->load_data("")->data, first.data);
  EXPECT_EQ(loads, 1);
  EXPECT_NE(game->load_data("other")->data, first.data);
}

TEST_F(SharedData, FollowsAnEditButStaysAsItWasForWhoeverHoldsIt) {
  write_rules("1", 2h);
  const GameData before = *game->load_data("");
  write_rules("2", 1h);
  const GameData after = *game->load_data("");
  EXPECT_EQ(gain(before), 1);
  EXPECT_EQ(gain(after), 2);
  EXPECT_EQ(game->load_data("")->data, after.data);
  EXPECT_EQ(loads, 2);
}

TEST_F(SharedData, FollowsAnEditThatTheFilesTimeIsTooCoarseToShow) {
  write_rules("1", -1s);
  const GameData before = *game->load_data("");
  write_rules("2", -1s);
  EXPECT_EQ(gain(*game->load_data("")), 2);
}

TEST_F(SharedData, IsKeptOnceIfAnEditMakesNoDifference) {
  write_rules("1", 2h);
  const GameData first = *game->load_data("");
  write_rules("1 with a comment", 1h);
  const GameData second = *game->load_data("");
  EXPECT_EQ(second.data, first.data);
  EXPECT_NE(*second.files, *first.files);
  EXPECT_EQ(frees, 1);
  EXPECT_EQ(game->load_data("")->data, first.data);
  EXPECT_EQ(loads, 2);
}

TEST_F(SharedData, IsNotLoadedAgainForFilesThatItDidNotRead) {
  write_rules("1", 1h);
  const GameData first = *game->load_data("");
  write_files(folder.path(), {{"a.replay", "of the server"}});
  EXPECT_EQ(game->load_data("")->data, first.data);
  EXPECT_EQ(loads, 1);
}

TEST_F(SharedData, FollowsItsWholeFolderIfTheGameNamesNoFiles) {
  game = open_unwatched();
  write_rules("1", 1h);
  const GameData first = *game->load_data("");
  EXPECT_EQ(game->load_data("")->data, first.data);
  EXPECT_EQ(loads, 1);
  write_rules("2", 30min);
  EXPECT_EQ(gain(*game->load_data("")), 2);
}

TEST_F(SharedData, IsLoadedEveryTimeFromAFolderTooLargeToLookAt) {
  game = open_unwatched();
  write_rules("1", 1h);
  for (std::size_t i = 0; i < DataCache::max_folder_entries; ++i) {
    fs::create_hard_link(folder / "rules.txt", folder / std::to_string(i));
  }
  const GameData first = *game->load_data("");
  EXPECT_EQ(game->load_data("")->data, first.data);
  EXPECT_EQ(loads, 2);
}

TEST_F(SharedData, IsNotHandedOutStaleWhileAnEditIsBroken) {
  write_rules("1", 2h);
  const GameData first = *game->load_data("");
  write_rules("x", 1h);
  DataFiles files;
  EXPECT_EQ(game->load_data("", &files).error().code, ErrorCode::game_failed);
  EXPECT_EQ(files.at(0).name, "rules.txt");
  write_rules("1", 2h);
  EXPECT_EQ(game->load_data("")->data, first.data);
}

TEST_F(SharedData, IsFoundByItsFingerprintWithoutItsFiles) {
  write_rules("1", 0s);
  GameData held = *game->load_data("");
  fs::remove(folder / "rules.txt");
  EXPECT_EQ(game->find_data("", held.fingerprint).value().data, held.data);
  EXPECT_FALSE(game->find_data("", held.fingerprint + 1));
  held.data.reset();
  EXPECT_FALSE(game->find_data("", held.fingerprint));
  EXPECT_EQ(loads, 1);
}

TEST_F(SharedData, IsLoadedOnceMoreForAllWhoArriveDuringALoad) {
  // Without a stamp to go by, only the order of arrival can spare a load.
  game = open_unwatched();
  write_rules("1", 1h);
  for (std::size_t i = 0; i < DataCache::max_folder_entries; ++i) {
    fs::create_hard_link(folder / "rules.txt", folder / std::to_string(i));
  }
  std::array<GameData, 5> results;
  std::atomic<std::size_t> arrived = 0;
  {
    std::vector<std::jthread> callers;
    const auto call = [&](std::size_t index) {
      ++arrived;
      results[index] = *game->load_data("");
    };
    held_up = true;
    callers.emplace_back(call, 0);
    while (loads == 0) std::this_thread::sleep_for(1ms);
    write_rules("2", 1h);
    for (std::size_t i = 1; i < results.size(); ++i) callers.emplace_back(call, i);
    while (arrived < results.size()) std::this_thread::sleep_for(1ms);
    std::this_thread::sleep_for(500ms);  // From announcing itself, each has a few steps to go.
    held_up = false;
    held_up.notify_all();
  }
  EXPECT_EQ(gain(results[0]), 1);
  for (std::size_t i = 1; i < results.size(); ++i) EXPECT_EQ(gain(results[i]), 2);
  EXPECT_EQ(loads, 2);
}

TEST_F(SharedData, ListsTheFilesThatWereLookedForAndKeepsTheGamesFingerprint) {
  write_rules("3\nend\n", 2h);
  const GameData data = *game->load_data("");
  EXPECT_EQ(data.fingerprint, Tuned::Data{.gain = 3}.fingerprint());
  ASSERT_EQ(data.files->size(), 3U);
  EXPECT_EQ(data.files->at(0).name, "rules.txt");
  EXPECT_TRUE(data.files->at(0).fingerprint);
  EXPECT_EQ(data.files->at(1), DataFile{.name = "maps/bonus.txt"});

  write_rules("3\r\nend\r\n", 1h);
  EXPECT_EQ(*game->load_data("")->files, *data.files);
}

TEST(DataFiles, AreListedOnceEachAndWithinBounds) {
  DataFileCollector collector;
  BackstepDataWatcher* const watcher = collector.watcher();
  const std::string long_name(DataFile::max_name_size + 1, 'a');
  watcher->note_file(watcher, long_name.c_str(), nullptr);
  for (std::size_t i = 0; i < 4 * max_data_files; ++i) {
    watcher->note_file(watcher, std::to_string(i / 2).c_str(), nullptr);
  }
  const DataFiles files = collector.take();
  ASSERT_EQ(files.size(), max_data_files);
  EXPECT_EQ(files[0].name, long_name.substr(1));
  EXPECT_EQ(files[2].name, "1");
}

}  // namespace
}  // namespace backstep::testing
