#include "server/runtime/builds/build_copies.hpp"

#include <ranges>

#include <sys/stat.h>

#include <backstep/state_hash.hpp>

#include "sim/game/folder_stamp.hpp"
#include "sim/loader/build_folders.hpp"

namespace backstep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_files = 1 << 16;

/// Unlike the library's copy of a folder, this leaves its own folders writable, so that they can be
/// filled and deleted whatever the originals allow.
Expected<> copy_and_sync(Disk& disk, const Path& from, const Path& to) {
  std::error_code error;
  if (fs::is_directory(from, error)) {
    if (auto made = disk.make_folder(to); !made) return made.error();
    for (const Path& entry : disk.list(from)) {
      if (auto copied = copy_and_sync(disk, entry, to / entry.filename()); !copied) return copied;
    }
  } else if (!fs::is_regular_file(from, error)) {
    return {};
  } else if (!fs::copy_file(from, to, error)) {
    return Error{ErrorCode::io, "could not copy " + from.string() + ": " + error.message()};
  }
  const DiskResult<> synced = disk.sync(to);
  return synced ? Expected<>{} : synced.error();
}

void remove_folder(const Path& folder) {
  std::error_code left_for_next_time;
  fs::remove_all(folder, left_for_next_time);
}

}  // namespace

Expected<std::uint64_t> stamp_build(const Path& path) {
  if (const std::optional<FolderStamp> stamp = stamp_folder(path, max_files)) {
    // Reproducible builds give every file one time, and a small patch leaves a module's size as it
    // was. The time of its last change of status is the kernel's alone to set.
    std::error_code error;
    struct stat module{};
    ::stat((fs::is_directory(path, error) ? path / build_module_name : path).c_str(), &module);
    return chain_digest(chain_digest(stamp->hash, module.st_ctim.tv_sec), module.st_ctim.tv_nsec);
  }
  return Error{ErrorCode::io, path.string() + " cannot be listed, or has over " +
                                  std::to_string(max_files) + " files"};
}

Expected<Path> BuildCopies::keep(const Path& original, const std::string& name,
                                 std::uint64_t stamp) const {
  Disk& disk = folder_->disk();
  const Path copy = folder_->builds() / revision_of(name, stamp);
  if (disk.status(copy)) return copy;

  const Path draft = copy.parent_path() / ".draft";
  remove_folder(draft);
  if (auto made = disk.make_folder(draft); !made) return made.error();
  std::error_code error;
  Expected<> done = copy_and_sync(
      disk, original, fs::is_directory(original, error) ? draft : draft / build_module_name);
  if (const Expected<std::uint64_t> after = stamp_build(original);
      done && (!after || *after != stamp)) {
    done = Error{ErrorCode::refused, "its files are still being written"};
  }
  if (const DiskResult<> named = done ? disk.rename(draft, copy) : DiskResult<>{}; !named)
    done = named.error();
  if (!done) {
    remove_folder(draft);
    return done.error();
  }
  // If a power cut loses its name, the next start copies it again.
  for (const Path& above : {copy.parent_path(), folder_->builds(), folder_->root()})
    static_cast<void>(disk.sync(above));
  return copy;
}

std::map<std::string, Path> BuildCopies::list() const {
  std::map<std::string, Path> copies;
  for (const Path& name : folder_->disk().list(folder_->builds())) {
    for (const Path& copy : folder_->disk().list(name)) {
      copies[(name.filename() / copy.filename()).string()] = copy;
    }
  }
  return copies;
}

std::optional<Path> BuildCopies::find(const std::string& revision) const {
  const auto copy = list().extract(revision);
  return copy ? std::optional(copy.mapped()) : std::nullopt;
}

std::vector<std::string> BuildCopies::revisions_of(const std::string& name) const {
  std::multimap<fs::file_time_type, std::string, std::greater<>> by_time;
  for (const auto& [revision, copy] : list()) {
    std::error_code counts_as_oldest;
    if (copy.parent_path().filename() == name && copy.filename() != ".draft")
      by_time.emplace(fs::last_write_time(copy, counts_as_oldest), revision);
  }
  const auto revisions = std::views::values(by_time);
  return {revisions.begin(), revisions.end()};
}

void BuildCopies::remove_all_but(const std::set<std::string>& revisions) const {
  for (const auto& [revision, copy] : list()) {
    if (revisions.contains(revision)) continue;
    remove_folder(copy);
    std::error_code has_others;
    fs::remove(copy.parent_path(), has_others);
  }
}

}  // namespace backstep
