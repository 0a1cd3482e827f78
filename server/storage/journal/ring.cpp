#include "server/storage/journal/ring.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

constexpr std::array<char, 6> signature{'B', 'S', 'R', 'I', 'N', 'G'};
constexpr char version_digit = '2';
constexpr std::size_t max_buffers = 256;

/// A whole number of pages on any machine. The header and each buffer are multiples of it.
constexpr std::size_t block = 64 << 10;

}  // namespace

bool RingBuffer::push(std::initializer_list<Bytes> parts) {
  std::uint64_t end = marks_->written.load(std::memory_order_relaxed);
  std::size_t size = 0;
  for (const Bytes part : parts) size += part.size();
  if (end + size - marks_->released.load(std::memory_order_acquire) > bytes_.size()) return false;

  for (const Bytes part : parts) {
    const MutableBytes ahead = bytes_.subspan(end % bytes_.size());
    const std::size_t fits = std::min(part.size(), ahead.size());
    copy_bytes(part.first(fits), ahead);
    copy_bytes(part.subspan(fits), bytes_);
    end += part.size();
  }
  marks_->written.store(end, std::memory_order_release);
  return true;
}

std::size_t RingBuffer::backlog() const {
  const std::uint64_t released = marks_->released;
  return std::min<std::uint64_t>(marks_->written - released, bytes_.size());
}

Buffer RingBuffer::peek(std::size_t skipped) const {
  // Both marks fall back to zero if someone empties the file.
  const std::size_t size = std::max(backlog(), skipped) - skipped;
  const Bytes ahead = bytes_.subspan((marks_->released + skipped) % bytes_.size());
  const Bytes first = ahead.first(std::min(size, ahead.size()));
  const Bytes second = bytes_.first(size - first.size());
  Buffer copy(first.begin(), first.end());
  copy.insert(copy.end(), second.begin(), second.end());
  return copy;
}

void RingBuffer::release(std::size_t size) {
  size = std::min(size, backlog());
  const std::uint64_t from = marks_->released.fetch_add(size);
  for (std::uint64_t at = from / block; at < (from + size) / block; ++at) {
    file_->evict(bytes_.subspan(at * block % bytes_.size(), block));
  }
}

/// Every version so far has had this layout.
struct RingFile::Header {
  std::array<char, 6> signature;
  char version_digit;
  std::uint64_t boot;
  std::uint64_t unused;
  std::uint64_t buffers;  ///< 0 once it is closed.
  std::uint64_t buffer_size;
  std::array<RingBuffer::Marks, max_buffers> marks;
};

RingFile::Header& RingFile::header() const {
  static_assert(sizeof(Header) <= block);
  return *reinterpret_cast<Header*>(file_->bytes().data());
}

RingContents RingFile::salvage(Disk& disk, const Path& path) {
  const std::uint64_t size = disk.status(path).value_or(Disk::FileStatus{}).size;
  if (size < block) return {};
  DiskResult<std::unique_ptr<MappedFile>> file = disk.map(path, size);
  if (!file) return {};
  const RingFile ring(*std::move(file));
  const Header& header = ring.header();
  if (header.signature != signature) return {};

  RingContents contents{.version = static_cast<std::uint32_t>(header.version_digit - '0')};
  contents.complete = header.buffers == 0;
  if (header.buffers == 0 || header.buffers > max_buffers || header.boot == 0 ||
      header.boot != disk.boot_id() || header.buffer_size == 0 ||
      header.buffer_size > (size - block) / header.buffers) {
    return contents;
  }
  contents.complete = true;
  for (std::size_t i = 0; i < header.buffers; ++i) {
    contents.complete &= header.marks[i].gaps == 0;
    contents.buffers.push_back(ring.buffer(i).peek());
    contents.suspects.push_back(header.marks[i].running);
  }
  return contents;
}

Expected<RingFile> RingFile::create(Disk& disk, const Path& path, std::size_t buffers,
                                    std::size_t buffer_size) {
  buffer_size = (buffer_size + block - 1) / block * block;
  const std::size_t size = block + buffers * buffer_size;
  if (auto reserved = disk.reserve_for_mapping(path, size); !reserved) {
    return Error{ErrorCode::io, reserved.error().message + " (see --journal-bytes)"};
  }
  DiskResult<std::unique_ptr<MappedFile>> file = disk.map(path, size);
  if (!file) return file.error();
  RingFile ring(*std::move(file));

  // A kill at any point of this leaves a ring that is true: first closed, then empty.
  Header& header = ring.header();
  std::atomic_ref(header.buffers) = 0;
  for (RingBuffer::Marks& marks : header.marks) std::construct_at(&marks);
  header.boot = disk.boot_id();
  header.buffer_size = buffer_size;
  header.version_digit = version_digit;
  header.signature = signature;
  std::atomic_ref(header.buffers) = buffers;
  // After a power cut, the disk must not still say that the last run closed in good order.
  if (auto trimmed = disk.truncate(path, size); !trimmed) return trimmed.error();
  if (auto synced = ring.file_->sync(block); !synced) return synced.error();
  return ring;
}

std::size_t RingFile::buffer_count() const { return header().buffers; }

RingBuffer RingFile::buffer(std::size_t index) const {
  const std::size_t size = header().buffer_size;
  return {header().marks[index], file_->bytes().subspan(block + index * size, size), *file_};
}

void RingFile::close() {
  for (std::size_t i = 0; i < buffer_count(); ++i) {
    if (buffer(i).backlog() > 0 || header().marks[i].gaps > 0) return;
  }
  header().buffers = 0;
  static_cast<void>(file_->sync(block));  // If it fails, a power cut merely begins a new epoch.
}

}  // namespace backstep
