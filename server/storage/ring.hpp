#pragma once

#include <atomic>
#include <initializer_list>
#include <memory>
#include <vector>

#include "server/platform/files.hpp"
#include "sim/match/match_setup.hpp"

namespace backstep {

/// A queue of bytes from one worker to the journal's thread, in memory that outlives the process.
/// Neither side ever waits for the other. It is a view: copies mean the same lane.
class RingBuffer {
 public:
  struct alignas(64) Marks {
    std::atomic<std::uint64_t> written;
    std::atomic<std::uint64_t> released;
    std::atomic<std::uint64_t> gaps;  ///< How many matches have sent ticks that found no room here.
    std::atomic<MatchId> running;     ///< Whose game code the worker is in; else 0.
  };

  RingBuffer(Marks& marks, MutableBytes bytes) : marks_(&marks), bytes_(bytes) {}

  /// Adds all of the parts, or if they do not fit, none.
  [[nodiscard]] bool push(std::initializer_list<Bytes> parts);
  void open_gap() { ++marks_->gaps; }
  void close_gap() { --marks_->gaps; }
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
};

/// What the last run of a server left in its ring.
struct RingContents {
  /// Whether the replays and `lanes` together hold every tick that was ever sent.
  bool complete = false;
  bool same_game = false;
  std::vector<Buffer> lanes;
  std::vector<MatchId> suspects;  ///< The matches whose game code was running when it died.
};

/// The mapped file that holds a lane for each worker. The kernel keeps it when the process dies,
/// but not when the machine does, so it is trusted only within one boot.
class RingFile {
 public:
  /// `game` is any number that tells games and their builds apart.
  static RingContents salvage(const Path& path, std::uint64_t game);
  /// Replaces the file, and reserves all of its space.
  static Expected<RingFile> create(const Path& path, std::uint64_t game, std::size_t lanes,
                                   std::size_t lane_size);

  [[nodiscard]] std::size_t lane_count() const;
  [[nodiscard]] RingBuffer lane(std::size_t index) const;

  /// Once nobody writes any more: if nothing is left or lost, notes that for good, and gives the
  /// space back. The lanes must not be used afterwards.
  void close();

 private:
  struct Header;
  struct Unmap {
    std::size_t size;
    void operator()(Header* header) const;
  };

  RingFile(Descriptor file, Header* header, std::size_t size)
      : file_(std::move(file)), header_(header, Unmap{size}) {}
  static Expected<RingFile> map(Descriptor file, std::size_t size, const Path& path);

  Descriptor file_;
  std::unique_ptr<Header, Unmap> header_;
};

}  // namespace backstep
