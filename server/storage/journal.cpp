#include "server/storage/journal.hpp"

#include <algorithm>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// With the time that a flush takes, this is what a power cut can lose.
constexpr Duration flush_interval = 500ms;
/// Matches that begin or end together share a flush.
constexpr Duration least_flush_interval = 50ms;
/// Past this many, a sync of each for every one that begins or ends would cost more than their
/// ticks.
constexpr std::size_t few_matches = 32;
constexpr Duration slow_flush = 1s;
constexpr Duration deletion_interval = 10min;
constexpr std::size_t max_waiting_jobs = 4096;

}  // namespace

Journal::Journal(RingFile ring, Archive archive, const DataFolder& folder, EventLog& log,
                 std::optional<Duration> keep_replays)
    : ring_(std::move(ring)),
      archive_(std::move(archive)),
      folder_(&folder),
      log_(&log),
      keep_replays_(keep_replays),
      taken_(ring_.lane_count()),
      flushed_at_(steady_now()) {
  for (std::size_t i = 0; i < ring_.lane_count(); ++i) lanes_.push_back(ring_.lane(i));
  thread_ = std::thread([this] { run(); });
}

void Journal::after_flush(std::function<void()> job) {
  std::unique_lock lock(mutex_);
  if (waiting_.size() >= max_waiting_jobs) return lock.unlock(), job();
  waiting_.push_back(std::move(job));
  lock.unlock();
  hasten();
}

void Journal::hasten() {
  const std::lock_guard lock(mutex_);
  hastened_ = true;
  wake_.notify_one();
}

void Journal::finish() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    finishing_ = true;
    wake_.notify_one();
  }
  thread_.join();
  ring_.close();
}

void Journal::run() {
  become_background_thread("backstep-disk");
  for (Instant began = steady_now(), all_due = began + flush_interval;;) {
    delete_old_replays();
    std::unique_lock lock(mutex_);
    wake_.wait_until(lock, std::min(began + least_flush_interval, all_due),
                     [this] { return finishing_; });
    wake_.wait_until(lock, all_due, [this] { return finishing_ || hastened_; });
    hastened_ = false;
    began = steady_now();
    const bool is_last = finishing_;
    const bool all = is_last || began >= all_due || should_flush_all_early();
    std::vector<std::function<void()>> jobs;
    if (all) {
      jobs.swap(waiting_);
      all_due = began + flush_interval;
    }
    lock.unlock();

    flush(all ? Archive::Scope::all : Archive::Scope::begun);
    for (const auto& job : jobs) job();
    if (is_last) return;
  }
}

bool Journal::should_flush_all_early() const {
  // Only a flush of all makes room in the ring.
  const auto fills = [](const RingBuffer& lane) { return lane.backlog() > lane.size() / 4; };
  return failing_ || archive_.match_count() <= few_matches || std::ranges::any_of(lanes_, fills);
}

void Journal::flush(Archive::Scope scope) {
  const Instant began = steady_now();
  const Expected<> moved = move_entries(scope);
  const Duration took = steady_now() - began;
  if (took > slow_flush) {
    log_->write_limited(Severity::warning, "disk_slow", {{"seconds", in_seconds(took)}});
  }
  if (moved) {
    if (scope == Archive::Scope::all) flushed_at_ = began;
    if (failing_) log_->write(Severity::info, "disk_recovered", {});
  } else {
    ++errors_;
    if (!failing_) log_->write(Severity::error, "disk_failed", {{"error", moved.error().message}});
  }
  failing_ = !moved;
}

Expected<> Journal::move_entries(Archive::Scope scope) {
  // Until the disk has taken the last lot, the archive is given no more to hold.
  if (failing_) {
    if (auto flushed = archive_.flush(); !flushed) return flushed;
    release_taken();
  }
  for (std::size_t i = 0; i < lanes_.size(); ++i) {
    const Buffer entries = lanes_[i].peek(taken_[i]);
    read_entries(entries,
                 [this](MatchId id, const JournalEntry& entry) { archive_.add(id, entry); });
    taken_[i] += entries.size();
  }
  Expected<> flushed = archive_.flush(scope);
  if (flushed && scope == Archive::Scope::all) release_taken();
  return flushed;
}

void Journal::release_taken() {
  for (std::size_t i = 0; i < lanes_.size(); ++i) lanes_[i].release(std::exchange(taken_[i], 0));
}

void Journal::delete_old_replays() {
  if (!keep_replays_ || steady_now() < delete_at_) return;
  delete_at_ = steady_now() + deletion_interval;
  if (const std::size_t count = folder_->delete_old_replays(*keep_replays_); count > 0) {
    log_->write(Severity::info, "replays_deleted", {{"count", count}});
  }
}

JournalMetrics Journal::metrics() const {
  JournalMetrics metrics{.lag = steady_now() - flushed_at_.load(), .errors = errors_};
  for (const RingBuffer& lane : lanes_) metrics.backlog_bytes += lane.backlog();
  return metrics;
}

}  // namespace backstep
