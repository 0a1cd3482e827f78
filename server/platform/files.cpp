#include "server/platform/files.hpp"

#include <array>
#include <cerrno>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace backstep {
namespace {

DiskError::Cause cause_of(int number) {
  switch (number) {
    case ENOSPC:
    case EDQUOT:
      return DiskError::Cause::full;
    case ENOENT:
      return DiskError::Cause::missing;
    case EFBIG:
      return DiskError::Cause::too_large;
    default:
      return DiskError::Cause::other;
  }
}

}  // namespace

DiskError disk_failure(const std::string& action) {
  const DiskError::Cause cause = cause_of(errno);
  return {system_failure(action), cause};
}

DiskResult<Descriptor> open_file(const Path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) return disk_failure("open " + path.string());
  return file;
}

Expected<std::string> read_small_file(const Path& path, std::size_t max_size) {
  const DiskResult<Descriptor> file = open_file(path, O_RDONLY);
  if (!file) return file.error();
  std::string text;
  for (std::array<char, 4096> block; text.size() <= max_size;) {
    const ssize_t got = ::read(file->get(), block.data(), block.size());
    if (got == 0) return text;
    if (got < 0 && errno != EINTR) return system_failure("read " + path.string());
    text.append(block.data(), std::max<ssize_t>(got, 0));
  }
  return Error{ErrorCode::limit_exceeded,
               path.string() + " is longer than " + std::to_string(max_size) + " bytes"};
}

Expected<Descriptor> try_lock_file(const Path& path) {
  DiskResult<Descriptor> file = open_file(path, O_RDWR | O_CREAT);
  if (!file) return file.error();
  if (::flock(file->get(), LOCK_EX | LOCK_NB) == 0) return *std::move(file);
  if (errno == EWOULDBLOCK) return Descriptor{};
  return system_failure("lock " + path.string());
}

}  // namespace backstep
