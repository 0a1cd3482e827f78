#pragma once

#include <functional>
#include <map>
#include <set>

#include <backstep/math.hpp>

#include "server/platform/disk.hpp"

namespace backstep::testing {

/// A disk in memory that is as unkind as Disk's contract allows. It is for one thread.
class SimulatedDisk final : public Disk {
 public:
  /// Thrown by the call in which the process dies, having done any part of its work.
  struct Death {};

  enum class Fate : std::uint8_t { succeed, fail, die };

  explicit SimulatedDisk(std::uint64_t seed) : random_(seed) {}

  /// Asked before each call that changes something.
  std::function<Fate(const Path&)> fate = [](const Path& /*path*/) { return Fate::succeed; };
  /// By how much the files may still grow. Nothing means without limit.
  std::optional<std::uint64_t> free;
  /// Whether space() knows of `free`. It does not when the limit is a quota.
  bool reports_space = true;
  std::int64_t now = 1'800'000'000;

  /// Each name and each sector that has not been synced is kept or lost, independently of the
  /// others. Nothing may be mapped.
  void cut_power();
  /// With its files, as an operator might.
  void remove_folder(const Path& folder);

  DiskResult<> make_folder(const Path& folder) override;
  DiskResult<> create(const Path& file) override;
  DiskResult<> reserve(const Path& file, std::uint64_t size) override;
  DiskResult<> truncate(const Path& file, std::uint64_t size) override;
  DiskResult<> write(const Path& file, std::uint64_t offset, Bytes bytes) override;
  DiskResult<> sync(const Path& file_or_folder) override;
  DiskResult<> rename(const Path& from, const Path& to) override;
  bool remove(const Path& file) override;
  DiskResult<std::unique_ptr<std::istream>> read(const Path& file) override;
  DiskResult<std::unique_ptr<MappedFile>> map(const Path& file, std::size_t size) override;
  std::optional<FileStatus> status(const Path& file) override;
  std::vector<Path> list(const Path& folder) override;
  std::optional<Space> space(const Path& folder) override;
  std::uint64_t boot_id() override { return boot_; }
  std::int64_t unix_seconds() override { return now; }

 private:
  struct File {
    Buffer cached;                ///< What a read sees.
    Buffer durable;               ///< What is sure to survive a power cut.
    std::set<std::size_t> dirty;  ///< The sectors that a sync would copy from the one to the other.
    bool was_mapped = false;
    std::int64_t modified = 0;

    void mark_dirty(std::size_t offset, std::size_t size);
    void write_back(std::size_t sector);
  };

  class Mapping;

  using Names = std::map<Path, std::shared_ptr<File>>;

  /// Does `work` as `fate` says. A call that fails or dies may have done it, or not.
  DiskResult<> change(const Path& path, const std::function<DiskResult<>()>& work);
  DiskResult<File*> find(const Path& file);
  DiskResult<File*> find_or_make(const Path& file);
  DiskResult<> resize(File& file, std::uint64_t size);
  DiskResult<> sync_file(const Path& path, File& file);
  bool toss() { return random_.below(2) == 0; }

  Random random_;
  std::set<Path> folders_;
  Names names_;
  Names durable_names_;
  std::uint64_t boot_ = 1;
  bool is_cut_short_ = false;  ///< During a call that is going to fail or die.
};

}  // namespace backstep::testing
