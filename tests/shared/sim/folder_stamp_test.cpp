#include "sim/game/folder_stamp.hpp"

#include <set>

#include <gtest/gtest.h>

#include "tests/support/folder_of_files.hpp"

namespace backstep::testing {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

TEST(FolderStamp, ChangesWithAFilesNameSizeOrTime) {
  const FolderOfFiles folder(Files{{"maps/a", "1"}});
  const fs::file_time_type then = fs::file_time_type::clock::now() - 1h;
  std::set<std::uint64_t> seen;
  const auto is_new = [&] { return seen.insert(stamp_folder(folder.path(), 9)->hash).second; };

  fs::last_write_time(folder / "maps/a", then);
  EXPECT_TRUE(is_new());
  EXPECT_FALSE(is_new());
  write_files(folder.path(), {{"maps/a", "12"}});
  fs::last_write_time(folder / "maps/a", then);
  EXPECT_TRUE(is_new());
  fs::last_write_time(folder / "maps/a", then + 10s);
  EXPECT_TRUE(is_new());
  fs::rename(folder / "maps/a", folder / "maps/b");
  EXPECT_TRUE(is_new());
  fs::remove(folder / "maps/b");
  EXPECT_TRUE(is_new());
}

TEST(FolderStamp, IsUnsettledJustAfterAChange) {
  const FolderOfFiles folder(Files{{"a", "1"}});
  const fs::file_time_type now = fs::file_time_type::clock::now();
  fs::last_write_time(folder / "a", now + 1s);
  EXPECT_FALSE(stamp_folder(folder.path(), 9)->is_settled);
  EXPECT_FALSE(stamp_folder(folder / "a", 9)->is_settled);
  for (const auto offset : {-1h, 1h}) {
    fs::last_write_time(folder / "a", now + offset);
    EXPECT_TRUE(stamp_folder(folder.path(), 9)->is_settled);
  }
}

TEST(FolderStamp, IsNothingForAFolderThatIsAbsentOrTooLarge) {
  const FolderOfFiles folder({{"a", ""}, {"maps/b", ""}});
  EXPECT_TRUE(stamp_folder(folder.path(), 3));
  EXPECT_FALSE(stamp_folder(folder.path(), 2));
  EXPECT_FALSE(stamp_folder(folder / "absent", 3));
}

}  // namespace
}  // namespace backstep::testing
