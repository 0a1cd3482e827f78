#include "sim/loader/build_folders.hpp"

#include <gtest/gtest.h>

#include "tests/support/folder_of_files.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;

TEST(BuildFolders, AreTheVisibleSubfoldersInOrderOfTheirNames) {
  const FolderOfFiles games(
      {{"v2/game.so", ""}, {"v1/map", ""}, {".upload/game.so", ""}, {"notes.txt", ""}});
  fs::create_directory_symlink("v2", games / "latest");
  fs::create_directory_symlink("gone", games / "dangling");
  EXPECT_EQ(*list_build_folders(games.path()),
            (std::vector<fs::path>{games / "latest", games / "v1", games / "v2"}));
}

TEST(BuildFolders, AreBoundedAndNeedAFolder) {
  const ScratchFolder games;
  EXPECT_EQ(list_build_folders(games / "absent").error().code, ErrorCode::io);
  for (int i = 0; i < 256; ++i) fs::create_directory(games / std::to_string(i));
  EXPECT_EQ(list_build_folders(games.path())->size(), 256U);
  fs::create_directory(games / "more");
  EXPECT_EQ(list_build_folders(games.path()).error().code, ErrorCode::limit_exceeded);
}

}  // namespace
}  // namespace backstep::testing
