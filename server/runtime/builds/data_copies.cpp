#include "server/runtime/builds/data_copies.hpp"

#include <algorithm>

#include <backstep/state_hash.hpp>

#include "base/byte_io.hpp"

namespace backstep {
namespace {

/// Of those that no room holds, so that a rotation of maps is not copied over and over.
constexpr std::size_t max_spares = 16;
constexpr std::size_t max_jobs = 4096;
constexpr std::size_t max_file_size = std::size_t{1} << 30;

/// Two sets of files may give the same data.
std::string name_of(std::uint64_t fingerprint, const DataFiles& files) {
  std::uint64_t digest = initial_digest;
  for (const DataFile& file : files) {
    digest = chain_digest(chain_digest(digest, state_hash(bytes_of(file.name))),
                          file.fingerprint.value_or(0));
  }
  return hash_text(fingerprint) + '-' + hash_text(digest);
}

void remove_folder(const Path& folder) {
  std::error_code left_for_next_time;
  std::filesystem::remove_all(folder, left_for_next_time);
}

Expected<> copy_file(const DataFolder& folder, const DataFile& file, const Path& from,
                     const Path& to) {
  const Path name = Path(file.name).lexically_normal();
  if (name.empty() || name.is_absolute() || *name.begin() == "..")
    return Error{ErrorCode::invalid_argument, file.name + " is outside the game's data folder"};
  const DiskResult<std::string> contents = folder.read(from / name, max_file_size);
  if (!contents) return contents.error();
  if (fingerprint_lines(*contents) != file.fingerprint)
    return Error{ErrorCode::refused, file.name + " has changed since it was loaded"};
  DiskResult<> done = folder.create(to / name);
  if (done) done = folder.disk().write(to / name, 0, bytes_of(*contents));
  if (done) done = folder.disk().sync(to / name);
  if (done) done = folder.disk().sync((to / name).parent_path());
  return done ? Expected<>{} : done.error();
}

/// The copy is whole or absent.
Expected<> copy_files(const DataFolder& folder, const DataFiles& files, const Path& from,
                      const Path& to) {
  const Path draft = folder.game_data() / ".draft";
  remove_folder(draft);
  for (const DataFile& file : files) {
    if (!file.fingerprint) continue;
    if (auto copied = copy_file(folder, file, from, draft); !copied) return copied;
  }
  DiskResult<> done = folder.disk().make_folder(draft);
  if (done) done = folder.disk().rename(draft, to);
  if (done) done = folder.disk().sync(folder.game_data());
  return done ? Expected<>{} : done.error();
}

}  // namespace

DataCopies::DataCopies(const DataFolder& folder, EventLog& log)
    : folder_(&folder), log_(&log), thread_("backstep-data", max_jobs) {
  for (const Path& copy : folder.disk().list(folder.game_data())) {
    if (copy.filename() != ".draft")
      copies_[copy.filename()] = {std::make_shared<const Path>(copy)};
  }
}

DataCopies::Hold DataCopies::keep(const Path& from, std::uint64_t fingerprint,
                                  const DataFiles& files) {
  if (files.empty()) return nullptr;
  const auto [entry, is_new] = copies_.try_emplace(name_of(fingerprint, files));
  Copy& copy = entry->second;
  copy.last_use = ++uses_;
  if (!is_new && !copy.is_missing->exchange(false)) return copy.hold;

  if (is_new) copy.hold = std::make_shared<const Path>(folder_->game_data() / entry->first);
  Hold hold = copy.hold;
  remove_spares();
  const bool is_posted = thread_.post([folder = folder_, log = log_, files, from, to = *hold,
                                       is_missing = copy.is_missing] {
    const Expected<> copied = copy_files(*folder, files, from, to);
    if (copied) return;
    *is_missing = true;
    log->write_limited(Severity::warning, "data_not_copied", {{"error", copied.error().message}});
  });
  if (!is_posted) *copy.is_missing = true;
  return hold;
}

std::vector<DataCopies::Hold> DataCopies::find(std::uint64_t fingerprint) const {
  std::vector<Hold> found;
  const std::string prefix = hash_text(fingerprint);
  for (auto at = copies_.lower_bound(prefix); at != copies_.end() && at->first.starts_with(prefix);
       ++at)
    found.push_back(at->second.hold);
  return found;
}

void DataCopies::remove_spares() {
  std::multimap<std::uint64_t, std::string> spares;
  for (const auto& [name, copy] : copies_) {
    if (copy.hold.use_count() == 1) spares.emplace(copy.last_use, name);
  }
  for (; spares.size() > max_spares; spares.erase(spares.begin())) {
    const Path path = *copies_.extract(spares.begin()->second).mapped().hold;
    static_cast<void>(thread_.post([path, draft = folder_->game_data() / ".draft"] {
      // Half of it would be taken for a whole copy.
      std::error_code never_made;
      remove_folder(draft);
      std::filesystem::rename(path, draft, never_made);
      remove_folder(draft);
    }));
  }
}

}  // namespace backstep
