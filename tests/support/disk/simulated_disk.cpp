#include "tests/support/disk/simulated_disk.hpp"

#include <algorithm>
#include <sstream>

namespace backstep::testing {
namespace {

using enum DiskError::Cause;

/// Smaller than any real one, so that even a short record can be torn.
constexpr std::size_t sector_size = 64;
constexpr std::uint64_t capacity = 1 << 30;

DiskError failure(const Path& path, const std::string& what, DiskError::Cause cause) {
  return {{ErrorCode::io, path.string() + ": " + what}, cause};
}

DiskError no_space() { return {{ErrorCode::io, "no space is left"}, full}; }

}  // namespace

void SimulatedDisk::File::mark_dirty(std::size_t offset, std::size_t size) {
  for (std::size_t sector = offset / sector_size; sector * sector_size < offset + size; ++sector) {
    dirty.insert(sector);
  }
}

void SimulatedDisk::File::write_back(std::size_t sector) {
  const std::size_t begin = sector * sector_size;
  const std::size_t end = std::min({begin + sector_size, cached.size(), durable.size()});
  if (begin < end) std::copy_n(&cached[begin], end - begin, &durable[begin]);
}

class SimulatedDisk::Mapping final : public MappedFile {
 public:
  Mapping(SimulatedDisk& disk, Path path, std::shared_ptr<File> file, std::size_t size)
      : disk_(&disk), path_(std::move(path)), file_(std::move(file)), size_(size) {}

  [[nodiscard]] MutableBytes bytes() const override { return {file_->cached.data(), size_}; }
  void evict(MutableBytes /*pages*/) override {}

  DiskResult<> sync(std::size_t size) override {
    file_->mark_dirty(0, size);
    return disk_->sync_file(path_, *file_);
  }

 private:
  SimulatedDisk* disk_;
  Path path_;
  std::shared_ptr<File> file_;
  std::size_t size_;
};

void SimulatedDisk::cut_power() {
  ++boot_;
  Names kept;
  for (const auto& [path, file] : durable_names_) {
    if (names_.contains(path) || toss()) kept[path] = file;
  }
  for (const auto& [path, file] : names_) {
    if (toss()) kept[path] = file;
  }
  for (auto& [path, file] : kept) {
    File torn = *file;
    if (toss()) torn.durable.resize(torn.cached.size());
    if (torn.was_mapped) torn.mark_dirty(0, torn.cached.size());
    const int quarters_kept = random_.between(0, 4);
    for (const std::size_t sector : torn.dirty) {
      if (random_.below(4) < quarters_kept) torn.write_back(sector);
    }
    file = std::make_shared<File>(
        File{.cached = torn.durable, .durable = torn.durable, .modified = torn.modified});
  }
  names_ = durable_names_ = std::move(kept);
}

void SimulatedDisk::remove_folder(const Path& folder) {
  const auto is_inside = [&](const auto& entry) { return entry.first.parent_path() == folder; };
  std::erase_if(names_, is_inside);
  std::erase_if(durable_names_, is_inside);
  folders_.erase(folder);
}

DiskResult<> SimulatedDisk::change(const Path& path, const std::function<DiskResult<>()>& work) {
  const Fate decided = fate(path);
  is_cut_short_ = decided != Fate::succeed;
  if (!is_cut_short_) return work();
  if (toss()) static_cast<void>(work());
  if (decided == Fate::die) throw Death{};
  return failure(path, "an I/O error", other);
}

DiskResult<SimulatedDisk::File*> SimulatedDisk::find(const Path& file) {
  const auto found = names_.find(file);
  if (found == names_.end()) return failure(file, "there is no such file", missing);
  return found->second.get();
}

DiskResult<SimulatedDisk::File*> SimulatedDisk::find_or_make(const Path& file) {
  if (!folders_.contains(file.parent_path())) return failure(file, "it has no folder", missing);
  if (!names_.contains(file)) {
    if (free == 0U) return no_space();
    names_[file] = std::make_shared<File>();
  }
  return find(file);
}

DiskResult<> SimulatedDisk::resize(File& file, std::uint64_t size) {
  const std::size_t before = file.cached.size();
  const std::uint64_t allowed = free ? std::min(size, before + *free) : size;
  if (free) *free = *free + before - allowed;
  file.cached.resize(allowed);  // Shrinking moves no byte, so a mapping stays good.
  file.modified = now;
  // What was cut off reads as zeros if the file grows again.
  const std::size_t from = std::min<std::size_t>(before, allowed);
  if (from < file.durable.size()) file.mark_dirty(from, file.durable.size() - from);
  return allowed == size ? DiskResult<>{} : no_space();
}

DiskResult<> SimulatedDisk::make_folder(const Path& folder) {
  return change(folder, [&]() -> DiskResult<> {
    for (Path above = folder; above.has_filename(); above = above.parent_path()) {
      folders_.insert(above);
    }
    return {};
  });
}

DiskResult<> SimulatedDisk::create(const Path& file) {
  return change(file, [&] {
    const DiskResult<File*> found = find_or_make(file);
    return found ? resize(**found, 0) : found.error();
  });
}

DiskResult<> SimulatedDisk::reserve(const Path& file, std::uint64_t size) {
  return change(file, [&] {
    const DiskResult<File*> found = find_or_make(file);
    return found ? resize(**found, std::max<std::uint64_t>(size, (*found)->cached.size()))
                 : found.error();
  });
}

DiskResult<> SimulatedDisk::truncate(const Path& file, std::uint64_t size) {
  return change(file, [&] {
    const DiskResult<File*> found = find(file);
    return found ? resize(**found, size) : found.error();
  });
}

DiskResult<> SimulatedDisk::write(const Path& file, std::uint64_t offset, Bytes bytes) {
  return change(file, [&]() -> DiskResult<> {
    const DiskResult<File*> found = find(file);
    if (!found) return found.error();
    File& target = **found;
    const std::size_t size = is_cut_short_ ? random_.below(bytes.size() + 1) : bytes.size();
    DiskResult<> grown =
        resize(target, std::max<std::uint64_t>(offset + size, target.cached.size()));
    if (offset < target.cached.size()) {
      const std::size_t fits = std::min<std::size_t>(size, target.cached.size() - offset);
      std::ranges::copy(bytes.first(fits), &target.cached[offset]);
      target.mark_dirty(offset, fits);
    }
    return grown;
  });
}

DiskResult<> SimulatedDisk::sync_file(const Path& path, File& file) {
  DiskResult<> synced = change(path, [&]() -> DiskResult<> {
    file.durable.resize(file.cached.size());
    for (const std::size_t sector : file.dirty) file.write_back(sector);
    return {};
  });
  // As on Linux, what a failed sync did not write can still be read, and no later one writes it.
  file.dirty.clear();
  return synced;
}

DiskResult<> SimulatedDisk::sync(const Path& file_or_folder) {
  if (!folders_.contains(file_or_folder)) {
    const DiskResult<File*> found = find(file_or_folder);
    return found ? sync_file(file_or_folder, **found) : found.error();
  }
  return change(file_or_folder, [&]() -> DiskResult<> {
    const auto is_inside = [&](const auto& entry) {
      return entry.first.parent_path() == file_or_folder;
    };
    std::erase_if(durable_names_, is_inside);
    std::ranges::copy_if(names_, std::inserter(durable_names_, durable_names_.end()), is_inside);
    return {};
  });
}

DiskResult<> SimulatedDisk::rename(const Path& from, const Path& to) {
  return change(to, [&]() -> DiskResult<> {
    if (const DiskResult<File*> found = find(from); !found) return found.error();
    names_[to] = names_.extract(from).mapped();
    return {};
  });
}

bool SimulatedDisk::remove(const Path& file) {
  return bool(change(file, [&]() -> DiskResult<> {
    const DiskResult<File*> found = find(file);
    if (!found) return found.error();
    if (free) *free += (*found)->cached.size();
    names_.erase(file);
    return {};
  }));
}

DiskResult<std::unique_ptr<std::istream>> SimulatedDisk::read(const Path& file) {
  const DiskResult<File*> found = find(file);
  if (!found) return found.error();
  const Buffer& bytes = (*found)->cached;
  return {std::make_unique<std::istringstream>(std::string(bytes.begin(), bytes.end()))};
}

DiskResult<std::unique_ptr<MappedFile>> SimulatedDisk::map(const Path& file, std::size_t size) {
  const DiskResult<File*> found = find(file);
  if (!found) return found.error();
  (*found)->was_mapped = true;
  return {std::make_unique<Mapping>(*this, file, names_.at(file), size)};
}

std::optional<Disk::FileStatus> SimulatedDisk::status(const Path& file) {
  const DiskResult<File*> found = find(file);
  if (!found) return std::nullopt;
  return FileStatus{(*found)->cached.size(), (*found)->modified};
}

std::vector<Path> SimulatedDisk::list(const Path& folder) {
  std::vector<Path> files;
  for (const auto& [path, file] : names_) {
    if (path.parent_path() == folder) files.push_back(path);
  }
  return files;
}

std::optional<Disk::Space> SimulatedDisk::space(const Path& /*folder*/) {
  if (!reports_space) return std::nullopt;
  return Space{free.value_or(capacity), capacity};
}

}  // namespace backstep::testing
