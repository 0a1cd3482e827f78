#include "server/storage/data_folder.hpp"

#include <algorithm>

namespace backstep {

Expected<DataFolder> DataFolder::open(Disk& disk, const Path& root, std::string bucket_url) {
  const DataFolder folder(disk, root, std::move(bucket_url));
  for (const Path& part :
       {folder.replays(), folder.results(), folder.reports(), folder.journal()}) {
    if (auto made = disk.make_folder(part); !made) return made.error();
  }
  if (auto synced = disk.sync(root); !synced) return synced.error();
  return folder;
}

std::string DataFolder::url_of(const Path& file) const {
  if (bucket_url_.empty()) return "";
  return bucket_url_ + '/' + (file.parent_path().filename() / file.filename()).generic_string();
}

std::vector<MatchId> DataFolder::matches_in(const Path& folder, std::string_view extension) const {
  std::vector<MatchId> matches;
  for (const Path& file : disk_->list(folder)) {
    const std::optional<std::uint64_t> id = parse_number(file.stem().native(), 16);
    if (id && file.extension() == extension) matches.push_back(MatchId{*id});
  }
  std::ranges::sort(matches);
  return matches;
}

std::vector<Path> DataFolder::other_rings() const {
  std::vector<Path> rings = disk_->list(journal());
  std::erase_if(rings,
                [](const Path& file) { return !file.filename().native().starts_with("ring-"); });
  return rings;
}

std::uint64_t DataFolder::report_bytes() const {
  std::uint64_t total = 0;
  for (const Path& file : disk_->list(reports())) {
    if (file.extension() == ".desync")
      total += disk_->status(file).value_or(Disk::FileStatus{}).size;
  }
  return total;
}

DiskResult<> DataFolder::create(const Path& file) const {
  DiskResult<> created = disk_->create(file);
  if (created || created.error().cause != DiskError::Cause::missing) return created;
  if (auto made = disk_->make_folder(file.parent_path()); !made) return made;
  if (auto synced = disk_->sync(root_); !synced) return synced;
  return disk_->create(file);
}

DiskResult<> DataFolder::write_once(const Path& file, Bytes bytes) const {
  if (disk_->status(file)) return {};
  const Path draft = file.parent_path() / ".draft";
  DiskResult<> done = create(draft);
  if (done) done = disk_->write(draft, 0, bytes);
  if (done) done = disk_->sync(draft);
  if (done) done = disk_->rename(draft, file);
  if (!done) disk_->remove(draft);
  return done;
}

DiskResult<std::string> DataFolder::read(const Path& file, std::size_t most,
                                         std::uint64_t offset) const {
  const DiskResult<std::unique_ptr<std::istream>> opened = disk_->read(file);
  if (!opened) return opened.error();
  std::istream& stream = **opened;
  const std::uint64_t size = std::max<std::streamoff>(stream.seekg(0, std::ios::end).tellg(), 0);
  if (offset >= size) return std::string{};
  std::string bytes(std::min<std::uint64_t>(most, size - offset), '\0');
  if (stream.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes)))
    return bytes;
  return DiskError{{ErrorCode::io, "could not read " + file.string()}};
}

}  // namespace backstep
