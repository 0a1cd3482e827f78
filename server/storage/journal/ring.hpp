#pragma once

#include <atomic>
#include <initializer_list>
#include <memory>
#include <vector>

#include "server/platform/disk.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

/// A queue of bytes from one worker to the journal, in memory that outlives the process. Neither
/// side ever waits for the other. It is a view: copies mean the same buffer.
class RingBuffer {
 public:
  struct alignas(64) Marks {
    std::atomic<std::uint64_t> written;
    std::atomic<std::uint64_t> released;
    std::atomic<std::uint64_t> gaps;  ///< How many matches have sent ticks that found no room here.
    std::atomic<RoomId> running;      ///< Whose game code a thread is in; else 0.
  };

  RingBuffer(Marks& marks, MutableBytes bytes, MappedFile& file)
      : marks_(&marks), bytes_(bytes), file_(&file) {}

  /// Adds all of the parts, or if they do not fit, none.
  [[nodiscard]] bool push(std::initializer_list<Bytes> parts);
  void open_gap() const { ++marks_->gaps; }
  void close_gap() const { --marks_->gaps; }
  [[nodiscard]] bool has_gaps() const { return marks_->gaps > 0; }

  /// All that has been pushed and not released, but for its first `skipped` bytes.
  [[nodiscard]] Buffer peek(std::size_t skipped = 0) const;
  void release(std::size_t size);
  [[nodiscard]] std::size_t backlog() const;
  [[nodiscard]] std::size_t size() const { return bytes_.size(); }

 private:
  Marks* marks_;
  MutableBytes bytes_;
  MappedFile* file_;
};

/// What the last run of a server left in its rings.
struct RingContents {
  std::uint32_t version = 0;  ///< Of the data folder that the run wrote; 0 if there is no ring.
  /// Whether the replays and `buffers` together hold every tick that was ever sent.
  bool complete = false;
  std::vector<Buffer> buffers;
  /// The rooms whose game code was running when it died. Version 1 noted their matches instead.
  std::vector<std::uint64_t> suspects;
};

/// The mapped file that holds one worker's buffer. The kernel keeps it when the server dies, but
/// not when the machine does, so it is trusted only within one boot. A data folder's first ring
/// also says how many others it has, and whether they were all emptied.
class RingFile {
 public:
  static RingContents salvage(Disk& disk, const Path& first, const std::vector<Path>& others);
  /// Replaces the file, and reserves all of its space. `disk` must outlive the result.
  static Expected<RingFile> create(Disk& disk, const Path& path, std::size_t buffer_size);
  /// One that does not outlive the server.
  static Expected<RingFile> create_in_memory(std::size_t buffer_size);
  /// Takes up the memory of a ring that has been created.
  explicit RingFile(std::unique_ptr<MappedFile> file) : file_(std::move(file)) {}

  [[nodiscard]] RingBuffer buffer() const;
  [[nodiscard]] bool is_in_memory() const;
  [[nodiscard]] const MappedFile& file() const { return *file_; }
  /// Where one of the worker's threads says whom to blame if the whole server dies now.
  [[nodiscard]] std::atomic<RoomId>& running(std::size_t thread) const;
  /// Lets this process's view of the buffer go, until it is next written.
  void evict();

  // For the first ring.

  void set_other_rings(std::uint64_t count);
  /// Without this, a power cut could leave it saying that the last run closed in good order.
  DiskResult<> sync();
  /// Notes for good that nothing is left or lost. The file keeps its space, so that the next run
  /// can start on a full disk. The buffer must not be used afterwards.
  void close();

 private:
  struct Header;

  static std::size_t file_size(std::size_t buffer_size);
  /// Adds one file's contents, and returns how many others it counts; nothing if it may lack ticks.
  static std::optional<std::uint64_t> salvage(Disk& disk, const Path& path, RingContents& contents);
  void format(std::uint64_t boot);
  [[nodiscard]] Header& header() const;

  std::unique_ptr<MappedFile> file_;
};

}  // namespace backstep
