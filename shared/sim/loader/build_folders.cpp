#include "sim/loader/build_folders.hpp"

#include <algorithm>

namespace backstep {

namespace fs = std::filesystem;

Expected<std::vector<fs::path>> list_build_folders(const fs::path& games) {
  constexpr std::size_t max_builds = 256;
  std::vector<fs::path> folders;
  std::error_code error;
  for (fs::directory_iterator at(games, error), end; !error && at != end; at.increment(error)) {
    std::error_code dangling;
    if (!at->is_directory(dangling) || at->path().filename().native().front() == '.') continue;
    folders.push_back(at->path());
    if (folders.size() > max_builds) {
      return Error{ErrorCode::limit_exceeded, "the folder '" + games.string() + "' has over " +
                                                  std::to_string(max_builds) + " builds"};
    }
  }
  if (error) {
    return Error{ErrorCode::io,
                 "cannot list the builds in '" + games.string() + "': " + error.message()};
  }
  std::ranges::sort(folders);
  return folders;
}

}  // namespace backstep
