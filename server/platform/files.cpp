#include "server/platform/files.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <unistd.h>

namespace backstep {
namespace {

Expected<> write_at(const Descriptor& file, const Path& path, std::uint64_t offset, Bytes bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t wrote =
        ::pwrite(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (wrote < 0 && errno != EINTR) return system_failure("write " + path.string());
    done += std::max<ssize_t>(wrote, 0);
  }
  return {};
}

}  // namespace

Expected<Descriptor> open_file(const Path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!file) return system_failure("open " + path.string());
  return file;
}

Expected<std::string> read_small_file(const Path& path, std::size_t max_size) {
  const Expected<Descriptor> file = open_file(path, O_RDONLY);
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

Expected<> write_once(const Path& path, Bytes bytes) {
  if (::access(path.c_str(), F_OK) == 0) return {};
  const Path draft = path.parent_path() / ".draft";
  const Expected<Descriptor> file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) return file.error();
  if (auto wrote = write_at(*file, path, 0, bytes); !wrote) {
    ::unlink(draft.c_str());
    return wrote;
  }
  if (::fdatasync(file->get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0) {
    return system_failure("write " + path.string());
  }
  return sync_path(path.parent_path());
}

Expected<> sync_path(const Path& path) {
  const Expected<Descriptor> file = open_file(path, O_RDONLY);
  if (!file) return file.error();
  if (::fdatasync(file->get()) != 0) return system_failure("sync " + path.string());
  return {};
}

Expected<> GrowingFile::write() {
  if (written_ == pending_.size()) return {};
  const Expected<Descriptor> file = open_file(path_, O_WRONLY | (size_ == 0 ? O_CREAT : 0));
  if (!file) return file.error();
  if (!trimmed_ && ::ftruncate(file->get(), static_cast<off_t>(size_)) != 0) {
    return system_failure("trim " + path_.string());
  }
  trimmed_ = true;
  if (auto wrote = write_at(*file, path_, size_, pending_); !wrote) return wrote;
  // With every file's bytes on their way before the first sync, one commit serves them all.
  ::sync_file_range(file->get(), static_cast<off_t>(size_), 0, SYNC_FILE_RANGE_WRITE);
  written_ = pending_.size();
  return {};
}

Expected<> GrowingFile::sync() {
  // The kernel forgets the pages of a sync that fails, so they have to be written again.
  const std::size_t written = std::exchange(written_, 0);
  if (written == 0) return {};
  if (auto synced = sync_path(path_); !synced) return synced;
  size_ += written;
  pending_ = Buffer(pending_.begin() + static_cast<std::ptrdiff_t>(written), pending_.end());
  return {};
}

}  // namespace backstep
