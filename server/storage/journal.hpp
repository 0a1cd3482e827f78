#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "server/storage/archive.hpp"
#include "server/telemetry/metrics.hpp"

namespace backstep {

/// The thread that moves entries from the ring into the archive, and syncs them. While the disk
/// refuses them they stay in the ring, so a disk that recovers in time loses nothing.
class Journal {
 public:
  /// `folder` and `log` must outlive it.
  Journal(RingFile ring, Archive archive, const DataFolder& folder, EventLog& log,
          std::optional<Duration> keep_replays);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal() { finish(); }

  [[nodiscard]] RingBuffer lane(std::size_t worker) const { return lanes_[worker]; }

  /// Runs `job` once what is in the ring has been written, or has failed to be: soon if there are
  /// few matches, or else at the usual time. If too many are waiting for a stuck disk, it runs at
  /// once.
  void after_flush(std::function<void()> job);

  /// Has the matches that have begun written soon.
  void hasten();

  /// Writes what is left, once the workers have stopped.
  void finish();

  [[nodiscard]] JournalMetrics metrics() const;

 private:
  void run();
  [[nodiscard]] bool should_flush_all_early() const;
  void flush(Archive::Scope scope);
  Expected<> move_entries(Archive::Scope scope);
  void release_taken();
  void delete_old_replays();

  RingFile ring_;
  std::vector<RingBuffer> lanes_;
  Archive archive_;
  const DataFolder* folder_;
  EventLog* log_;
  std::optional<Duration> keep_replays_;
  Instant delete_at_{};
  std::vector<std::size_t> taken_;  ///< By lane: in the archive, but not yet on the disk.
  bool failing_ = false;
  std::atomic<Instant> flushed_at_;
  std::atomic<std::uint64_t> errors_ = 0;

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::function<void()>> waiting_;
  bool hastened_ = false;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace backstep
