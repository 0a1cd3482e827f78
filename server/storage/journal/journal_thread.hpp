#pragma once

#include <condition_variable>
#include <thread>

#include "server/storage/journal/journal.hpp"

namespace backstep {

/// Flushes a Journal: at once when something is queued, and its ticks twice a second.
class JournalThread {
 public:
  /// `journal` and `log` must outlive it. `after_flush` is called on the thread.
  JournalThread(Journal& journal, Journal::Retention retention, EventLog& log,
                std::function<void()> after_flush);
  JournalThread(const JournalThread&) = delete;
  JournalThread& operator=(const JournalThread&) = delete;
  ~JournalThread() { finish(); }

  /// Closes the journal, once the workers have stopped.
  void finish();

  /// As the journal's, and it also refuses while the disk is stuck.
  [[nodiscard]] Expected<> check_storage() const;
  [[nodiscard]] JournalMetrics metrics() const;

 private:
  void run();
  void flush(MatchStore::Scope scope);

  Journal* journal_;
  Journal::Retention retention_;
  EventLog* log_;
  std::function<void()> after_flush_;
  std::atomic<Instant> flushed_at_;  ///< When everything was last on the disk.
  std::atomic<Instant> flushing_since_ = never;

  std::mutex mutex_;
  std::condition_variable wake_;
  bool has_queued_ = false;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace backstep
