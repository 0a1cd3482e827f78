#include "server/storage/journal/ring.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"
#include "server/platform/shared_memory.hpp"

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
  std::uint64_t other_rings;  ///< Since version 2.
  std::uint64_t buffers;      ///< 0 once it is closed. Only version 1 had more than one.
  std::uint64_t buffer_size;
  std::array<RingBuffer::Marks, max_buffers> marks;
};

RingFile::Header& RingFile::header() const {
  static_assert(sizeof(Header) <= block);
  return *reinterpret_cast<Header*>(file_->bytes().data());
}

RingContents RingFile::salvage(Disk& disk, const Path& first, const std::vector<Path>& others) {
  RingContents contents;
  const std::optional<std::uint64_t> expected = salvage(disk, first, contents);
  // Those of a run that closed in good order, or of one before it, have nothing to add.
  contents.complete = expected == 0;
  if (contents.complete) return contents;
  std::uint64_t whole = 0;
  for (const Path& other : others) whole += salvage(disk, other, contents) ? 1 : 0;
  contents.complete = expected == whole;
  return contents;
}

std::optional<std::uint64_t> RingFile::salvage(Disk& disk, const Path& path,
                                               RingContents& contents) {
  const std::uint64_t size = disk.status(path).value_or(Disk::FileStatus{}).size;
  if (size < block) return std::nullopt;
  DiskResult<std::unique_ptr<MappedFile>> file = disk.map(path, size);
  if (!file) return std::nullopt;
  const RingFile ring(*std::move(file));
  Header& header = ring.header();
  if (header.signature != signature) return std::nullopt;

  contents.version = static_cast<std::uint32_t>(header.version_digit - '0');
  if (header.buffers == 0) return 0;
  if (header.buffers > max_buffers || header.boot == 0 || header.boot != disk.boot_id() ||
      header.buffer_size == 0 || header.buffer_size > (size - block) / header.buffers) {
    return std::nullopt;
  }
  bool has_gaps = false;
  for (std::size_t i = 0; i < header.buffers; ++i) {
    const RingBuffer buffer(
        header.marks[i],
        ring.file_->bytes().subspan(block + i * header.buffer_size, header.buffer_size),
        *ring.file_);
    has_gaps |= buffer.has_gaps();
    contents.buffers.push_back(buffer.peek());
  }
  for (const RingBuffer::Marks& marks : header.marks) {
    if (marks.running != RoomId{}) contents.suspects.push_back(std::uint64_t(marks.running.load()));
  }
  if (has_gaps) return std::nullopt;
  return contents.version == 1 ? 0 : header.other_rings;
}

std::size_t RingFile::file_size(std::size_t buffer_size) {
  return block + (buffer_size + block - 1) / block * block;
}

Expected<RingFile> RingFile::create(Disk& disk, const Path& path, std::size_t buffer_size) {
  const std::size_t size = file_size(buffer_size);
  if (auto reserved = disk.reserve_for_mapping(path, size); !reserved) {
    return Error{ErrorCode::io, reserved.error().message + " (see --journal-bytes)"};
  }
  DiskResult<std::unique_ptr<MappedFile>> file = disk.map(path, size);
  if (!file) return file.error();
  RingFile ring(*std::move(file));
  ring.format(disk.boot_id());
  if (auto trimmed = disk.truncate(path, size); !trimmed) return trimmed.error();
  return ring;
}

Expected<RingFile> RingFile::create_in_memory(std::size_t buffer_size) {
  Expected<std::unique_ptr<MappedFile>> memory = create_shared_memory(file_size(buffer_size));
  if (!memory) return memory.error();
  RingFile ring(*std::move(memory));
  ring.format(0);
  return ring;
}

void RingFile::format(std::uint64_t boot) {
  // A kill at any point of this leaves a ring that is true: first closed, then empty.
  Header& fresh = header();
  std::atomic_ref(fresh.buffers) = 0;
  for (RingBuffer::Marks& marks : fresh.marks) std::construct_at(&marks);
  fresh.boot = boot;
  fresh.other_rings = 0;
  fresh.buffer_size = file_->bytes().size() - block;
  fresh.version_digit = version_digit;
  fresh.signature = signature;
  std::atomic_ref(fresh.buffers) = 1;
}

RingBuffer RingFile::buffer() const {
  return {header().marks[0], file_->bytes().subspan(block), *file_};
}

bool RingFile::is_in_memory() const { return header().boot == 0; }

std::atomic<RoomId>& RingFile::running(std::size_t thread) const {
  return header().marks[thread].running;
}

void RingFile::evict() { file_->evict(file_->bytes().subspan(block)); }

void RingFile::set_other_rings(std::uint64_t count) {
  std::atomic_ref(header().other_rings) = count;
}

DiskResult<> RingFile::sync() { return file_->sync(block); }

void RingFile::close() {
  header().buffers = 0;
  static_cast<void>(sync());  // If it fails, a power cut merely begins a new epoch.
}

}  // namespace backstep
