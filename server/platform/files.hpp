#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

#include "base/posix/descriptor.hpp"

namespace backstep {

using Path = std::filesystem::path;

Expected<Descriptor> open_file(const Path& path, int flags);
/// Refuses a file of more than `max_size` bytes.
Expected<std::string> read_small_file(const Path& path, std::size_t max_size);
/// Makes a file that is whole or absent, even after a power cut. One that exists is left alone.
Expected<> write_once(const Path& path, Bytes bytes);
/// Makes a file's bytes, or a folder's names, survive a power cut.
Expected<> sync_path(const Path& path);

/// A file that grows at its end. It is open only while it is written, so thousands cost nothing.
class GrowingFile {
 public:
  /// Whatever the file holds past `size` is cut off by the first write.
  GrowingFile(Path path, std::uint64_t size) : path_(std::move(path)), size_(size) {}

  void append(Bytes bytes) { pending_.insert(pending_.end(), bytes.begin(), bytes.end()); }
  /// Hands what was appended to the kernel. After an `io` error, it may be called again.
  Expected<> write();
  /// Waits until what was written is on the disk. After an `io` error, write() it again.
  Expected<> sync();

 private:
  Path path_;
  std::uint64_t size_;       ///< On the disk.
  Buffer pending_;           ///< What follows that.
  std::size_t written_ = 0;  ///< How much of `pending_` the kernel has.
  bool trimmed_ = false;
};

}  // namespace backstep
