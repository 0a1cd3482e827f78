#pragma once

#include <atomic>
#include <initializer_list>
#include <memory>
#include <vector>

#include "server/platform/disk.hpp"
#include "sim/match/match_setup.hpp"

namespace backstep {

/// A queue of bytes from one worker to the journal, in memory that outlives the process. Neither
/// side ever waits for the other. It is a view: copies mean the same buffer.
class RingBuffer {
 public:
  struct alignas(64) Marks {
    std::atomic<std::uint64_t> written;
    std::atomic<std::uint64_t> released;
    std::atomic<std::uint64_t> gaps;  ///< How many matches have sent ticks that found no room here.
    std::atomic<MatchId> running;     ///< Whose game code the worker is in; else 0.
  };

  RingBuffer(Marks& marks, MutableBytes bytes, MappedFile& file)
      : marks_(&marks), bytes_(bytes), file_(&file) {}

  /// Adds all of the parts, or if they do not fit, none.
  [[nodiscard]] bool push(std::initializer_list<Bytes> parts);
  void open_gap() const { ++marks_->gaps; }
  void close_gap() const { --marks_->gaps; }
  /// Says whom to blame if the process dies now.
  void set_running(MatchId match) { marks_->running.store(match, std::memory_order_relaxed); }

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

/// What the last run of a server left in its ring.
struct RingContents {
  std::uint32_t version = 0;  ///< Of the data folder that the run wrote; 0 if there is no ring.
  /// Whether the replays and `buffers` together hold every tick that was ever sent.
  bool complete = false;
  std::vector<Buffer> buffers;
  std::vector<MatchId> suspects;  ///< The matches whose game code was running when it died.
};

/// The mapped file that holds a buffer for each worker. The kernel keeps it when the process dies,
/// but not when the machine does, so it is trusted only within one boot.
class RingFile {
 public:
  static RingContents salvage(Disk& disk, const Path& path);
  /// Replaces the file, and reserves all of its space. `disk` must outlive the result.
  static Expected<RingFile> create(Disk& disk, const Path& path, std::size_t buffers,
                                   std::size_t buffer_size);

  [[nodiscard]] std::size_t buffer_count() const;
  [[nodiscard]] RingBuffer buffer(std::size_t index) const;

  /// Once nobody writes any more: if nothing is left or lost, notes that for good. The file keeps
  /// its space, so that the next run can start on a full disk. The buffers must not be used
  /// afterwards.
  void close();

 private:
  struct Header;

  explicit RingFile(std::unique_ptr<MappedFile> file) : file_(std::move(file)) {}
  [[nodiscard]] Header& header() const;

  std::unique_ptr<MappedFile> file_;
};

}  // namespace backstep
