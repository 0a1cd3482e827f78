#include "server/storage/ring.hpp"

#include <algorithm>
#include <cerrno>

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <backstep/math/fnv.hpp>

#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

constexpr std::uint64_t magic = std::bit_cast<std::uint64_t>(std::to_array("BSRING1"));
constexpr std::size_t max_lanes = 256;

/// A whole number of pages on any machine. The header and each lane are multiples of it.
constexpr std::size_t block = 64 << 10;

/// Changes when the machine restarts. 0 if it is unknown.
std::uint64_t boot_id() {
  const Expected<std::string> id = read_small_file("/proc/sys/kernel/random/boot_id", 64);
  return id ? Fnv64{}.add(*id).value() : 0;
}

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
  const std::size_t size = backlog() - skipped;
  const Bytes ahead = bytes_.subspan((marks_->released + skipped) % bytes_.size());
  const Bytes first = ahead.first(std::min(size, ahead.size()));
  const Bytes second = bytes_.first(size - first.size());
  Buffer copy(first.begin(), first.end());
  copy.insert(copy.end(), second.begin(), second.end());
  return copy;
}

void RingBuffer::release(std::size_t size) {
  const std::uint64_t from = marks_->released.fetch_add(size);
  // The file keeps these pages. Unmapping them keeps the process from seeming to grow.
  for (std::uint64_t at = from / block; at < (from + size) / block; ++at) {
    ::madvise(&bytes_[at * block % bytes_.size()], block, MADV_DONTNEED);
  }
}

struct RingFile::Header {
  std::uint64_t magic;
  std::uint64_t boot;
  std::uint64_t game;
  std::uint64_t lanes;  ///< 0 once it is closed.
  std::uint64_t lane_size;
  std::array<RingBuffer::Marks, max_lanes> marks;
};

void RingFile::Unmap::operator()(Header* header) const { ::munmap(header, size); }

Expected<RingFile> RingFile::map(Descriptor file, std::size_t size, const Path& path) {
  static_assert(sizeof(Header) <= block);
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return system_failure("map " + path.string());
  return RingFile(std::move(file), static_cast<Header*>(memory), size);
}

RingContents RingFile::salvage(const Path& path, std::uint64_t game) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  Expected<Descriptor> file = open_file(path, O_RDWR);
  if (error || !file || size < block) return {};
  const Expected<RingFile> ring = map(*std::move(file), size, path);
  if (!ring || ring->header_->magic != magic) return {};

  const Header& header = *ring->header_;
  if (header.lanes == 0) return {.complete = true};
  if (header.boot == 0 || header.boot != boot_id() || header.lanes > max_lanes ||
      header.lane_size == 0 || header.lane_size > (size - block) / header.lanes) {
    return {};
  }
  RingContents remains{.complete = true, .same_game = header.game == game};
  for (std::size_t i = 0; i < header.lanes; ++i) {
    remains.complete &= header.marks[i].gaps == 0;
    remains.lanes.push_back(ring->lane(i).peek());
    remains.suspects.push_back(header.marks[i].running);
  }
  return remains;
}

Expected<RingFile> RingFile::create(const Path& path, std::uint64_t game, std::size_t lanes,
                                    std::size_t lane_size) {
  lane_size = (lane_size + block - 1) / block * block;
  const std::size_t size = block + lanes * lane_size;
  Expected<Descriptor> file = open_file(path, O_RDWR | O_CREAT);
  if (!file) return file.error();
  // Space that is not reserved would turn a full disk into a SIGBUS.
  errno = ::posix_fallocate(file->get(), 0, static_cast<off_t>(size));
  if (errno != 0) {
    return system_failure("reserve " + std::to_string(size) + " bytes (see --journal-bytes) for " +
                          path.string());
  }
  Expected<RingFile> ring = map(*std::move(file), size, path);
  if (!ring) return ring;

  // A kill at any point of this leaves a ring that is true: first closed, then empty.
  Header& header = *ring->header_;
  std::atomic_ref(header.lanes) = 0;
  for (RingBuffer::Marks& marks : header.marks) std::construct_at(&marks);
  header.boot = boot_id();
  header.game = game;
  header.lane_size = lane_size;
  header.magic = magic;
  std::atomic_ref(header.lanes) = lanes;
  // After a power cut, the disk must not still say that the last run closed in good order.
  if (::ftruncate(ring->file_.get(), static_cast<off_t>(size)) != 0 ||
      ::msync(&header, block, MS_SYNC) != 0) {
    return system_failure("write " + path.string());
  }
  return ring;
}

std::size_t RingFile::lane_count() const { return header_->lanes; }

RingBuffer RingFile::lane(std::size_t index) const {
  std::uint8_t* const first = reinterpret_cast<std::uint8_t*>(header_.get()) + block;
  return {header_->marks[index], {first + index * header_->lane_size, header_->lane_size}};
}

void RingFile::close() {
  for (std::size_t i = 0; i < lane_count(); ++i) {
    if (lane(i).backlog() > 0 || header_->marks[i].gaps > 0) return;
  }
  header_->lanes = 0;
  if (::ftruncate(file_.get(), block) == 0) ::msync(header_.get(), block, MS_SYNC);
}

}  // namespace backstep
