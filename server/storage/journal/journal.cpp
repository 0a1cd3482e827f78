#include "server/storage/journal/journal.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// No room opens on a disk with less free than a twentieth, or than this. What is left is for the
/// replays of the matches under way.
constexpr std::uint64_t ample_space = 256 << 20;

/// While results/ takes no file, they pile up in the log. No room opens once there are this many.
constexpr std::size_t max_unfiled_results = 256;

constexpr std::size_t max_barriers = 4096;

bool is_nearly_full(const std::optional<Disk::Space>& space) {
  return space && space->available < std::min(space->capacity / 20, ample_space);
}

}  // namespace

Journal::Journal(RingFile ring, std::unique_ptr<MatchStore> store, const DataFolder& folder,
                 EventLog& log)
    : ring_(std::move(ring)),
      store_(std::move(store)),
      folder_(&folder),
      log_(&log),
      taken_(ring_.buffer_count()) {
  for (std::size_t i = 0; i < ring_.buffer_count(); ++i) buffers_.push_back(ring_.buffer(i));
  note_health({.is_committed = true});
}

// Any thread

void Journal::queue(MatchId match, const std::function<void(Changes&)>& change) {
  {
    const std::scoped_lock lock(mutex_);
    Changes& changes = queue_[match];
    changes.order = ++queued_;
    change(changes);
    if (changes.is_discarded && changes.first_snapshot) queue_.erase(match);
  }
  if (on_queued) on_queued();
}

void Journal::opened(room_event::MatchOpened opened, Stored stored) {
  queue(opened.room.setup.id, [&](Changes& changes) {
    changes.first_snapshot = std::move(opened.snapshot);
    changes.room = std::move(opened.room);
    changes.stored = std::move(stored);
  });
}

void Journal::discarded(MatchId match) {
  queue(match, [](Changes& changes) { changes.is_discarded = true; });
}

void Journal::changed(RoomRecord room) {
  queue(room.setup.id, [&](Changes& changes) { changes.room = std::move(room); });
}

void Journal::ended(MatchResult result, Stored stored) {
  queue(MatchId{result.match}, [&](Changes& changes) {
    changes.result = std::move(result);
    changes.stored = std::move(stored);
  });
}

void Journal::set_aside(room_event::MatchSetAside aside) {
  queue(aside.match, [&](Changes& changes) { changes.aside = std::move(aside); });
}

void Journal::when_stored(Stored stored) {
  std::unique_lock lock(mutex_);
  if (barriers_.size() >= max_barriers) {
    lock.unlock();
    return stored(Error{ErrorCode::timed_out, "the server's disk is stuck"});
  }
  barriers_.push_back(std::move(stored));
  lock.unlock();
  if (on_queued) on_queued();
}

Expected<> Journal::check_storage() const {
  const std::scoped_lock lock(mutex_);
  if (!refusal_) return {};
  return cannot_store(*refusal_);
}

JournalMetrics Journal::metrics() const {
  JournalMetrics metrics{.errors = errors_, .unposted_results = store_->results().unposted_count()};
  for (const RingBuffer& buffer : buffers_) metrics.backlog_bytes += buffer.backlog();
  return metrics;
}

// The owner

bool Journal::flush(MatchStore::Scope scope) {
  // The queue is taken before the ring, which then has every tick of a match that has ended.
  std::unique_lock lock(mutex_);
  std::vector<std::pair<MatchId, Changes>> queued(std::move_iterator(queue_.begin()),
                                                  std::move_iterator(queue_.end()));
  queue_.clear();
  const std::vector<Stored> barriers = std::exchange(barriers_, {});
  lock.unlock();
  take_ticks();
  std::ranges::sort(queued, {}, [](const auto& entry) { return entry.second.order; });
  for (auto& [match, changes] : queued) apply(match, std::move(changes));

  // A ring that filled up would cost every match its ticks, not only those whose files fail.
  const auto is_tight = [](const RingBuffer& buffer) {
    return buffer.backlog() > buffer.size() / 4 * 3;
  };
  const MatchStore::Flushed flushed = store_->flush(scope);
  bool may_release = flushed.has_every_tick;
  if (!may_release && scope == MatchStore::Scope::all && std::ranges::any_of(buffers_, is_tight)) {
    store_->drop_unwritten_ticks();
    may_release = store_->commit();
  }
  if (may_release) release_ticks();
  note_health(flushed);

  const auto call_back = [this](MatchId match, const Expected<>& outcome) {
    if (const auto callback = callbacks_.extract(match)) callback.mapped()(outcome);
  };
  for (const auto& [match, outcome] : flushed.opened) call_back(match, outcome);
  for (const MatchId match : flushed.ended) call_back(match, {});
  for (const Stored& barrier : barriers)
    barrier(flushed.is_committed ? Expected<>{} : *flushed.error);
  return !flushed.error;
}

void Journal::take_ticks() {
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    const Buffer entries = buffers_[i].peek(taken_[i]);
    read_entries(entries, [this](const RingEntry& entry) { store_->add(entry); });
    taken_[i] += entries.size();
  }
}

void Journal::apply(MatchId match, Changes changes) {
  if (changes.is_discarded) return store_->discard(match);
  if (changes.stored) callbacks_[match] = std::move(changes.stored);
  if (changes.first_snapshot)
    return store_->open_match(*std::move(changes.room), *changes.first_snapshot);
  if (changes.room) store_->update(*std::move(changes.room));
  if (changes.result) store_->end(*std::move(changes.result));
  if (changes.aside) store_->set_aside(match, changes.aside->tick, changes.aside->why);
}

void Journal::release_ticks() {
  for (std::size_t i = 0; i < buffers_.size(); ++i)
    buffers_[i].release(std::exchange(taken_[i], 0));
}

void Journal::note_health(const MatchStore::Flushed& flushed) {
  const std::optional<DiskError>& error = flushed.error;
  if (error) ++errors_;
  if (error && !std::exchange(is_known_to_fail_, true))
    log_->write_limited(Severity::error, "disk_failed", {{"error", error->message}});
  failing_ = error.has_value();

  std::optional<std::string> refusal;
  if (error && (!flushed.is_committed || error->cause == DiskError::Cause::full ||
                store_->results().unfiled().size() >= max_unfiled_results)) {
    refusal = error->message;
  } else if (is_nearly_full(folder_->disk().space(folder_->root()))) {
    refusal = "its disk is nearly full";
  }
  // A flush that had nothing to write says nothing of a disk that is still full.
  if (!error && !refusal && std::exchange(is_known_to_fail_, false))
    log_->write_limited(Severity::info, "disk_recovered", {});
  const std::scoped_lock lock(mutex_);
  if (refusal && !refusal_)
    log_->write_limited(Severity::warning, "rooms_refused", {{"error", *refusal}});
  refusal_ = std::move(refusal);
}

bool Journal::is_filling() const {
  return std::ranges::any_of(buffers_, [this](const RingBuffer& buffer) {
    // While the disk fails, a flush frees nothing until the ring is tight.
    return buffer.backlog() > buffer.size() / 4 * (failing_ ? 3 : 1);
  });
}

void Journal::close() {
  flush(MatchStore::Scope::all);
  store_->commit();  // What that flush has filed.
  ring_.close();
}

void prune(MatchStore& store, const Journal::Retention& retention, EventLog& log) {
  if (const std::size_t count = retention.replays ? store.prune_replays(*retention.replays) : 0) {
    log.write(Severity::info, "replays_deleted", {{"count", count}});
  }
  if (const std::size_t count = retention.results ? store.results().prune(*retention.results) : 0) {
    log.write(Severity::info, "results_deleted", {{"count", count}});
  }
}

}  // namespace backstep
