#pragma once

#include <filesystem>
#include <istream>
#include <memory>
#include <optional>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

namespace backstep {

using Path = std::filesystem::path;

struct DiskError : Error {
  enum class Cause : std::uint8_t {
    other,      ///< It may pass.
    full,       ///< It passes when there is space, and until then affects every file.
    missing,    ///< The file, or its folder, is not there.
    too_large,  ///< The file has reached a limit on its size.
  };

  Cause cause = Cause::other;
};

template <class T = void>
using DiskResult = Expected<T, DiskError>;

/// A file's bytes as memory. They outlive the process without a sync, but not the machine.
class MappedFile {
 public:
  virtual ~MappedFile() = default;

  [[nodiscard]] virtual MutableBytes bytes() const = 0;
  /// Makes the first `size` bytes survive a power cut.
  virtual DiskResult<> sync(std::size_t size) = 0;
  /// Says that some whole pages will not be needed soon. They keep their contents.
  virtual void evict(MutableBytes pages) = 0;
  /// For another process to map the same bytes; -1 if none can.
  [[nodiscard]] virtual int descriptor() const { return -1; }
  /// Whether the file has failed it, so that the bytes are now this process's alone.
  [[nodiscard]] virtual bool is_detached() const { return false; }
};

/// All that a server's storage asks of its machine, so that a simulation can crash, fill or tear it
/// at any call. No change is sure to survive a power cut until it has been synced: a file's bytes
/// by syncing the file, and its name by syncing its folder. Any thread may use it.
class Disk {
 public:
  struct FileStatus {
    std::uint64_t size = 0;
    std::int64_t modified = 0;  ///< In Unix seconds.
  };

  struct Space {
    std::uint64_t available = 0;
    std::uint64_t capacity = 0;
  };

  virtual ~Disk() = default;

  /// With those above it. It may exist.
  virtual DiskResult<> make_folder(const Path& folder) = 0;
  /// Makes an empty file, or empties one.
  virtual DiskResult<> create(const Path& file) = 0;
  /// Makes sure of a file with `size` bytes or more that can be written over on a full disk.
  virtual DiskResult<> reserve(const Path& file, std::uint64_t size) = 0;
  /// As reserve(), for a file that is written through map().
  virtual DiskResult<> reserve_for_mapping(const Path& file, std::uint64_t size) {
    return reserve(file, size);
  }
  virtual DiskResult<> truncate(const Path& file, std::uint64_t size) = 0;
  /// After a failure, any part of the bytes may have been written.
  virtual DiskResult<> write(const Path& file, std::uint64_t offset, Bytes bytes) = 0;
  /// After a failure, what was written since the last sync has to be written again.
  virtual DiskResult<> sync(const Path& file_or_folder) = 0;
  virtual DiskResult<> rename(const Path& from, const Path& to) = 0;
  /// False if it is still there, or never was.
  virtual bool remove(const Path& file) = 0;

  virtual DiskResult<std::unique_ptr<std::istream>> read(const Path& file) = 0;
  /// The file has `size` bytes or more. The result must not outlive the disk.
  virtual DiskResult<std::unique_ptr<MappedFile>> map(const Path& file, std::size_t size) = 0;
  virtual std::optional<FileStatus> status(const Path& file) = 0;
  /// Those that can be listed, in no order.
  virtual std::vector<Path> list(const Path& folder) = 0;
  /// Nothing if it is unknown.
  virtual std::optional<Space> space(const Path& folder) = 0;

  /// Changes when the machine restarts. 0 if it is unknown.
  virtual std::uint64_t boot_id() = 0;
  /// The clock that dates the files.
  virtual std::int64_t unix_seconds() = 0;
};

/// The machine's own.
Disk& system_disk();

}  // namespace backstep
