#include "server/storage/data_folder.hpp"

#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>

namespace backstep {
namespace {

namespace fs = std::filesystem;

/// Those that can be listed.
std::vector<Path> files_in(const Path& folder, std::string_view extension) {
  std::vector<Path> files;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    if (at->path().extension() == extension) files.push_back(at->path());
  }
  return files;
}

std::vector<MatchId> matches_in(const Path& folder, std::string_view extension) {
  std::vector<MatchId> matches;
  for (const Path& file : files_in(folder, extension)) {
    if (const auto id = parse_number(file.stem().native(), 16)) matches.push_back(MatchId{*id});
  }
  return matches;
}

}  // namespace

Expected<DataFolder> DataFolder::open(const Path& root) {
  DataFolder folder;
  folder.root_ = root;
  for (const Path& part :
       {folder.replays(), folder.results(), folder.reports(), folder.journal()}) {
    std::error_code error;
    fs::create_directories(part, error);
    if (error) {
      return Error{ErrorCode::io,
                   "could not make the data folder " + part.string() + ": " + error.message()};
    }
  }
  Expected<Descriptor> lock = open_file(folder.journal() / "lock", O_RDWR | O_CREAT);
  if (!lock) return lock.error();
  if (::flock(lock->get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return system_failure("lock the data folder " + root.string());
    return Error{ErrorCode::io, "the data folder " + root.string() +
                                    " is locked by another server: give each its own --data-dir"};
  }
  folder.lock_ = *std::move(lock);
  return folder;
}

std::vector<MatchId> DataFolder::unfinished_matches() const {
  return matches_in(journal(), ".live");
}

std::uint64_t DataFolder::report_bytes() const {
  std::uint64_t total = 0;
  for (const Path& file : files_in(reports(), ".desync")) {
    std::error_code gone;
    if (const std::uintmax_t size = fs::file_size(file, gone); !gone) total += size;
  }
  return total;
}

std::size_t DataFolder::delete_old_replays(Duration age) const {
  const auto now = fs::file_time_type::clock::now();
  std::size_t deleted = 0;
  for (const MatchId match : matches_in(replays(), ".replay")) {
    std::error_code error;
    const auto written = fs::last_write_time(replay(match), error);
    if (error || now - written < age || fs::exists(notes(match), error)) continue;
    deleted += fs::remove(replay(match), error) ? 1 : 0;
  }
  return deleted;
}

}  // namespace backstep
