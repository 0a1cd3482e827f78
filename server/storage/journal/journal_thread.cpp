#include "server/storage/journal/journal_thread.hpp"

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// With the time that a flush takes, this is what a power cut can lose.
constexpr Duration flush_interval = 500ms;
/// How often the ring is looked at, in case it fills sooner.
constexpr Duration ring_check_interval = 50ms;
constexpr Duration slow_flush = 1s;
constexpr Duration stuck_flush = 10s;
constexpr Duration prune_interval = 10min;

}  // namespace

JournalThread::JournalThread(Journal& journal, Journal::Retention retention, EventLog& log,
                             std::function<void()> after_flush)
    : journal_(&journal),
      retention_(retention),
      log_(&log),
      after_flush_(std::move(after_flush)),
      flushed_at_(steady_now()) {
  journal.on_queued = [this] {
    const std::scoped_lock lock(mutex_);
    has_queued_ = true;
    wake_.notify_one();
  };
  thread_ = std::thread([this] { run(); });
}

void JournalThread::finish() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    finishing_ = true;
    wake_.notify_one();
  }
  thread_.join();
}

void JournalThread::run() {
  become_background_thread("backstep-disk");
  Instant all_due = steady_now() + flush_interval;
  Instant prune_due = steady_now() + prune_interval;
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, std::min(all_due, steady_now() + ring_check_interval),
                     [this] { return finishing_ || has_queued_; });
    if (finishing_) break;
    const bool has_queued = std::exchange(has_queued_, false);
    lock.unlock();

    const Instant now = steady_now();
    if (now >= all_due || journal_->is_filling()) {
      all_due = now + flush_interval;
      flush(MatchStore::Scope::all);
    } else if (has_queued) {
      flush(MatchStore::Scope::urgent);
    }
    if (now >= prune_due) {
      prune_due = now + prune_interval;
      prune(journal_->store(), retention_, *log_);
    }
  }
  journal_->close();
}

void JournalThread::flush(MatchStore::Scope scope) {
  const Instant began = steady_now();
  flushing_since_ = began;
  if (journal_->flush(scope) && scope == MatchStore::Scope::all) flushed_at_ = began;
  flushing_since_ = never;
  after_flush_();
  if (const Duration took = steady_now() - began; took > slow_flush) {
    log_->write_limited(Severity::warning, "disk_slow", {{"seconds", in_seconds(took)}});
  }
}

Expected<> JournalThread::check_storage() const {
  if (flushing_since_.load() < steady_now() - stuck_flush) {
    return cannot_store("its disk is stuck");
  }
  return journal_->check_storage();
}

JournalMetrics JournalThread::metrics() const {
  JournalMetrics metrics = journal_->metrics();
  metrics.lag = steady_now() - flushed_at_.load();
  return metrics;
}

}  // namespace backstep
