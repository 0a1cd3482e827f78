#include <cstring>
#include <fstream>
#include <span>

#include <gtest/gtest.h>

#include <backstep/loader.hpp>

#include "sim/game/game_table.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;

void expect_error(const Expected<BackstepGame>& game, ErrorCode code, const std::string& words) {
  ASSERT_FALSE(game) << words;
  EXPECT_EQ(game.error().code, code) << game.error().message;
  EXPECT_NE(game.error().message.find(words), std::string::npos) << game.error().message;
}

TEST(LoadGame, GivesAModulesTable) {
  const Expected<BackstepGame> game = load_game(built_module("stub_current"));
  ASSERT_TRUE(game) << game.error().message;
  EXPECT_STREQ(game->name, "stub");
}

TEST(LoadGame, NamesAFileThatIsMissingOrIsNoLibrary) {
  const ScratchFolder folder;
  const std::string path = folder / "game.so";
  expect_error(load_game(path), ErrorCode::not_found, path);
  std::ofstream(path) << "Not a library.\n";
  expect_error(load_game(path), ErrorCode::io, path);
  expect_error(load_game(folder.path()), ErrorCode::io, folder.path());
}

TEST(LoadGame, RefusesAModuleThatIsCutShort) {
  const ScratchFolder folder;
  const std::string whole = read_file(built_module("stub_current"));
  for (std::size_t size = 64; size < whole.size(); size += whole.size() / 20) {
    std::ofstream(folder / "game.so", std::ios::binary) << whole.substr(0, size);
    expect_error(load_game(folder / "game.so"), ErrorCode::damaged, "incomplete");
  }
}

TEST(LoadGame, SaysHowToExportAGame) {
  expect_error(load_game(built_module("stub_without_export")), ErrorCode::invalid_argument,
               "BACKSTEP_EXPORT_GAME");
}

TEST(LoadGame, RefusesATableWithoutAVersion) {
  expect_error(load_game(built_module("stub_unset")), ErrorCode::incompatible,
               "set it to BACKSTEP_GAME_ABI");
}

TEST(LoadGame, RefusesATableOfALaterRelease) {
  expect_error(load_game(built_module("stub_later")), ErrorCode::incompatible,
               "built for version " + std::to_string(BACKSTEP_GAME_ABI + 1));
}

TEST(LoadGame, LooksForABareFileNameInTheWorkingFolderAlone) {
  const ScratchFolder folder;
  fs::copy_file(built_module("stub_current"), folder / "here.so");
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  EXPECT_TRUE(load_game("here.so"));
  expect_error(load_game("libm.so.6"), ErrorCode::not_found, "libm.so.6");
  fs::current_path(before);
}

TEST(GameTable, IsReadAsFarAsItsVersionReachesAndIsZeroBeyond) {
  for (std::uint32_t abi = 1; abi <= BACKSTEP_GAME_ABI; ++abi) {
    BackstepGame given;
    std::memset(&given, 0xff, sizeof given);
    given.abi = abi;
    const Expected<BackstepGame> read = read_game_table(&given);
    ASSERT_TRUE(read);
    const auto tail = std::as_bytes(std::span(&*read, 1)).subspan(offsetof(BackstepGame, bot));
    for (std::size_t i = 0; i < tail.size(); ++i) {
      ASSERT_EQ(int(tail[i]), i < abi * sizeof(void*) ? 0xff : 0) << abi << ", byte " << i;
    }
  }
}

// A member that was later put into such padding would not raise BACKSTEP_GAME_ABI.
TEST(GameTable, EndsWhereItsVersionSaysWithoutPadding) {
  EXPECT_EQ(offsetof(BackstepGame, bot) + BACKSTEP_GAME_ABI * sizeof(void*), sizeof(BackstepGame));
#if __has_builtin(__builtin_clear_padding)
  BackstepGame table;
  std::memset(&table, 0xff, sizeof table);
  __builtin_clear_padding(&table);
  EXPECT_EQ(int(std::as_bytes(std::span(&table, 1)).back()), 0xff);
#else
  GTEST_SKIP() << "this compiler cannot tell where padding is";
#endif
}

}  // namespace
}  // namespace backstep::testing
