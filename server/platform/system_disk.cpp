#include <cerrno>
#include <fstream>

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <backstep/math/fnv.hpp>

#include "server/platform/clock.hpp"
#include "server/platform/files.hpp"
#include "server/platform/mapped_file.hpp"

namespace backstep {
namespace {

namespace fs = std::filesystem;

/// A file system that copies on write would need space to write over a file. This asks it not to,
/// which works only while the file is empty. The others do not know the flag, and refuse it.
void write_in_place(const Descriptor& file) {
  int flags = 0;
  if (::ioctl(file.get(), FS_IOC_GETFLAGS, &flags) != 0) return;
  flags |= FS_NOCOW_FL;
  ::ioctl(file.get(), FS_IOC_SETFLAGS, &flags);
}

/// A file is open only during a call, so thousands cost nothing.
class SystemDisk final : public Disk {
 public:
  DiskResult<> make_folder(const Path& folder) override {
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error) return {};
    errno = error.value();
    return disk_failure("make the folder " + folder.string());
  }

  DiskResult<> create(const Path& file) override {
    const DiskResult<Descriptor> opened = open_file(file, O_WRONLY | O_CREAT | O_TRUNC);
    return opened ? DiskResult<>{} : opened.error();
  }

  DiskResult<> reserve(const Path& file, std::uint64_t size) override {
    const DiskResult<Descriptor> opened = open_file(file, O_RDWR | O_CREAT);
    if (!opened) return opened.error();
    if (::lseek(opened->get(), 0, SEEK_END) == 0) write_in_place(*opened);
    return reserve_for_mapping(file, size);
  }

  /// A mapped file is left to be copied on write, so that a full btrfs raises SIGBUS, which the
  /// mapping survives. Written in place, it makes the writer fault again and again without end.
  DiskResult<> reserve_for_mapping(const Path& file, std::uint64_t size) override {
    const DiskResult<Descriptor> opened = open_file(file, O_RDWR | O_CREAT);
    if (!opened) return opened.error();
    errno = ::posix_fallocate(opened->get(), 0, static_cast<off_t>(size));
    if (errno == 0) return {};
    return disk_failure("reserve " + std::to_string(size) + " bytes for " + file.string());
  }

  DiskResult<> truncate(const Path& file, std::uint64_t size) override {
    if (::truncate(file.c_str(), static_cast<off_t>(size)) == 0) return {};
    return disk_failure("trim " + file.string());
  }

  DiskResult<> write(const Path& file, std::uint64_t offset, Bytes bytes) override {
    const DiskResult<Descriptor> opened = open_file(file, O_WRONLY);
    if (!opened) return opened.error();
    for (std::size_t done = 0; done < bytes.size();) {
      const ssize_t wrote = ::pwrite(opened->get(), &bytes[done], bytes.size() - done,
                                     static_cast<off_t>(offset + done));
      if (wrote < 0 && errno != EINTR) return disk_failure("write " + file.string());
      done += std::max<ssize_t>(wrote, 0);
    }
    // With every file's bytes on their way before the first sync, one commit serves them all.
    ::sync_file_range(opened->get(), static_cast<off_t>(offset), 0, SYNC_FILE_RANGE_WRITE);
    return {};
  }

  DiskResult<> sync(const Path& file_or_folder) override {
    const DiskResult<Descriptor> opened = open_file(file_or_folder, O_RDONLY);
    if (!opened) return opened.error();
    if (::fdatasync(opened->get()) == 0) return {};
    return disk_failure("sync " + file_or_folder.string());
  }

  DiskResult<> rename(const Path& from, const Path& to) override {
    if (::rename(from.c_str(), to.c_str()) == 0) return {};
    return disk_failure("write " + to.string());
  }

  bool remove(const Path& file) override { return ::unlink(file.c_str()) == 0; }

  DiskResult<std::unique_ptr<std::istream>> read(const Path& file) override {
    struct stat found{};
    if (::stat(file.c_str(), &found) != 0) return disk_failure("read " + file.string());
    if (!S_ISREG(found.st_mode)) {
      return DiskError{{ErrorCode::io, file.string() + " is not a regular file"}};
    }
    auto stream = std::make_unique<std::ifstream>(file, std::ios::binary);
    if (!*stream) return disk_failure("read " + file.string());
    return {std::move(stream)};
  }

  DiskResult<std::unique_ptr<MappedFile>> map(const Path& file, std::size_t size) override {
    return map_file(file, size);
  }

  std::optional<FileStatus> status(const Path& file) override {
    struct stat found{};
    if (::stat(file.c_str(), &found) != 0) return std::nullopt;
    return FileStatus{static_cast<std::uint64_t>(found.st_size), found.st_mtime};
  }

  std::vector<Path> list(const Path& folder) override {
    std::vector<Path> files;
    std::error_code error;
    for (fs::directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
      files.push_back(at->path());
    }
    return files;
  }

  std::optional<Space> space(const Path& folder) override {
    std::error_code error;
    const fs::space_info found = fs::space(folder, error);
    if (error) return std::nullopt;
    return Space{found.available, found.capacity};
  }

  std::uint64_t boot_id() override {
    const Expected<std::string> id = read_small_file("/proc/sys/kernel/random/boot_id", 64);
    return id ? Fnv64{}.add(*id).value() : 0;
  }

  std::int64_t unix_seconds() override { return unix_now(); }
};

}  // namespace

Disk& system_disk() {
  static SystemDisk disk;
  return disk;
}

}  // namespace backstep
