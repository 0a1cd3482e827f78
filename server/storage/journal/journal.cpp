#include "server/storage/journal/journal.hpp"

#include <algorithm>

#include "base/overloaded.hpp"
#include "server/storage/results/results.hpp"

namespace backstep {
namespace {

/// No room opens on a disk with less free than a twentieth, or than this. What is left is for the
/// replays of the matches under way.
constexpr std::uint64_t ample_space = 256 << 20;

/// While results/ takes no file, they pile up in the log. No room opens once there are this many.
constexpr std::size_t max_unfiled_results = 256;

constexpr std::size_t max_barriers = 4096;

/// A client that is no further behind than this goes on with a resumed match without a snapshot.
constexpr std::chrono::milliseconds client_lag{500};

bool is_nearly_full(const std::optional<Disk::Space>& space) {
  return space && space->available < std::min(space->capacity / 20, ample_space);
}

}  // namespace

Journal::Journal(RingFile first_ring, std::unique_ptr<MatchStore> store, Duration spectator_delay,
                 const DataFolder& folder, EventLog& log)
    : first_ring_(std::make_shared<RingFile>(std::move(first_ring))),
      store_(std::move(store)),
      spectator_delay_(spectator_delay),
      folder_(&folder),
      log_(&log),
      rings_{{first_ring_}} {
  note_health({.is_committed = true});
}

// Any thread

Expected<std::shared_ptr<RingFile>> Journal::add_ring(bool on_disk) {
  const std::size_t number = rings_given_out_++;
  if (number == 0) return first_ring_;
  const std::size_t size = first_ring_->buffer().size();
  Expected<RingFile> ring =
      on_disk ? RingFile::create(folder_->disk(), folder_->ring(number), size) : Error{};
  if (!ring) {
    if (on_disk) folder_->disk().remove(folder_->ring(number));
    log_->write_limited(Severity::warning, "journal_in_memory", {});
    ring = RingFile::create_in_memory(size);
  }
  if (!ring) return ring.error();
  const std::scoped_lock lock(rings_mutex_);
  first_ring_->set_other_rings(rings_.size());
  return rings_.emplace_back(std::make_shared<RingFile>(*std::move(ring)), number).file;
}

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

void Journal::record(const std::string& room, const GameRef& game, RoomEvent event, Stored stored) {
  using namespace room_event;
  std::visit(Overloaded{[&](MatchOpened& it) { opened(std::move(it), game, std::move(stored)); },
                        [&](MatchEnded& it) { ended(room, std::move(it), std::move(stored)); },
                        [&](MatchDiscarded& it) {
                          forget(it.match);
                          queue(it.match, [](Changes& changes) { changes.is_discarded = true; });
                        },
                        [&](MatchSetAside& it) {
                          forget(it.match);
                          queue(it.match, [&](Changes& changes) {
                            changes.aside = std::move(it);
                            changes.stored = std::move(stored);
                          });
                        },
                        [&](MatchRecovered& it) {
                          const std::scoped_lock lock(rings_mutex_);
                          cache_.set_hashes(it.setup.id, {it.digest, it.hash});
                        },
                        [&](RoomChanged& it) {
                          {
                            const std::scoped_lock lock(rings_mutex_);
                            cache_.update(it.room);
                          }
                          queue(it.room.setup.id,
                                [&](Changes& changes) { changes.room = std::move(it.room); });
                        },
                        [](auto& /*the others are not stored*/) {}},
             event);
}

void Journal::opened(room_event::MatchOpened opened, const GameRef& game, Stored stored) {
  adopt({.room = opened.room, .snapshot = opened.snapshot, .from_start = true},
        game->identity.tick_rate);
  queue(opened.room.setup.id, [&](Changes& changes) {
    changes.first_snapshot = std::move(opened.snapshot);
    changes.room = std::move(opened.room);
    changes.game = game;
    changes.stored = std::move(stored);
  });
}

void Journal::ended(const std::string& room, room_event::MatchEnded ended, Stored stored) {
  forget(ended.match);
  queue(ended.match, [&](Changes& changes) {
    changes.result = result_of(room, ended);
    changes.fatal_call = std::move(ended.fatal_call);
    changes.stored = std::move(stored);
  });
}

void Journal::import(UnfinishedMatch match, Buffer replay) {
  {
    const std::scoped_lock lock(mutex_);
    imports_.emplace_back(std::move(match), std::move(replay));
  }
  if (on_queued) on_queued();
}

void Journal::end_as(MatchId match, std::string result, Stored stored) {
  forget(match);
  queue(match, [&](Changes& changes) {
    changes.result_text = std::move(result);
    changes.stored = std::move(stored);
  });
}

void Journal::release(MatchId match, bool keeps_replay) {
  forget(match);
  queue(match, [keeps_replay](Changes& changes) { changes.release_keeps_replay = keeps_replay; });
}

void Journal::adopt(Checkpoint checkpoint, std::uint32_t tick_rate) {
  const std::int64_t span = (spectator_delay_ + client_lag) * tick_rate / std::chrono::seconds{1};
  const std::scoped_lock lock(rings_mutex_);
  cache_.put(std::move(checkpoint), span);
}

void Journal::forget(MatchId match) {
  const std::scoped_lock lock(rings_mutex_);
  cache_.erase(match);
}

std::optional<CheckpointCache::Latest> Journal::checkpoint_of(MatchId match) {
  const std::scoped_lock lock(rings_mutex_);
  collect_ticks();
  return cache_.find(match);
}

bool Journal::read_ticks(MatchId match, Tick last, const CheckpointCache::VisitTick& visit) {
  const std::scoped_lock lock(rings_mutex_);
  collect_ticks();
  return cache_.read_ticks(match, last, visit);
}

void Journal::collect_ticks() {
  for (Ring& ring : rings_) {
    Buffer entries = ring.file->buffer().peek(ring.collected);
    if (entries.empty()) continue;
    if (!read_entries(entries, [this](const RingEntry& entry) { cache_.add(entry); }))
      ring.file->buffer().open_gap();
    ring.collected += entries.size();
    collected_.push_back(std::move(entries));
  }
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
  const std::scoped_lock lock(rings_mutex_);
  for (const Ring& ring : rings_) metrics.backlog_bytes += ring.file->buffer().backlog();
  return metrics;
}

// The owner

bool Journal::flush(MatchStore::Scope scope) {
  // The queue is taken before the rings, which then have every tick of a match that has ended.
  std::unique_lock lock(mutex_);
  std::vector<std::pair<MatchId, Changes>> queued(std::move_iterator(queue_.begin()),
                                                  std::move_iterator(queue_.end()));
  queue_.clear();
  const std::vector<Stored> barriers = std::exchange(barriers_, {});
  lock.unlock();
  take_ticks();
  std::ranges::sort(queued, {}, [](const auto& entry) { return entry.second.order; });
  for (auto& [match, changes] : queued) apply(match, std::move(changes));

  const MatchStore::Flushed flushed = store_->flush(scope);
  bool may_release = flushed.has_every_tick;
  // A ring that filled up would cost every match its ticks, not only those whose files fail.
  if (!may_release && scope == MatchStore::Scope::all && has_ring_fuller_than(3)) {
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
  std::unique_lock lock(rings_mutex_);
  collect_ticks();
  for (Ring& ring : rings_) ring.in_store = ring.collected;
  const std::vector<Buffer> collected = std::exchange(collected_, {});
  lock.unlock();
  // These are taken after the rings, which then have no tick of a match that is yet to come.
  std::unique_lock queue_lock(mutex_);
  auto imports = std::exchange(imports_, {});
  queue_lock.unlock();
  for (auto& [match, replay] : imports) store_->import(std::move(match), std::move(replay));
  for (const Buffer& entries : collected) {
    read_entries(entries, [this](const RingEntry& entry) { store_->add(entry); });
  }
}

void Journal::apply(MatchId match, Changes changes) {
  if (changes.is_discarded) return store_->discard(match);
  if (changes.release_keeps_replay) return store_->release(match, *changes.release_keeps_replay);
  if (changes.stored) callbacks_[match] = std::move(changes.stored);
  if (changes.first_snapshot)
    return store_->open_match(*std::move(changes.room), changes.game, *changes.first_snapshot);
  if (changes.room) store_->update(*std::move(changes.room));
  if (changes.result) store_->end(*std::move(changes.result), std::move(changes.fatal_call));
  if (changes.aside) store_->set_aside(match, changes.aside->tick, changes.aside->why.message);
  if (changes.result_text) store_->end_as(*std::move(changes.result_text));
}

void Journal::release_ticks() {
  std::unique_lock lock(rings_mutex_);
  std::vector<std::size_t> spent;
  for (Ring& ring : rings_) {
    RingBuffer buffer = ring.file->buffer();
    buffer.release(ring.in_store);
    ring.collected -= std::exchange(ring.in_store, 0);
    // One with a gap stays, since it keeps close() from saying that nothing was lost.
    if (ring.file.use_count() == 1 && buffer.backlog() == 0 && !buffer.has_gaps())
      spent.push_back(ring.number);
  }
  for (const std::size_t number : spent) {
    lock.unlock();
    // The file goes first: a run that finds fewer than were counted only begins new epochs.
    const bool is_gone = folder_->disk().remove(folder_->ring(number)) ||
                         !folder_->disk().status(folder_->ring(number));
    lock.lock();
    if (is_gone) rings_.erase(std::ranges::find(rings_, number, &Ring::number));
    first_ring_->set_other_rings(rings_.size() - 1);
  }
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

bool Journal::has_ring_fuller_than(std::size_t quarters) const {
  const std::scoped_lock lock(rings_mutex_);
  return std::ranges::any_of(rings_, [quarters](const Ring& ring) {
    const RingBuffer buffer = ring.file->buffer();
    return buffer.backlog() > buffer.size() / 4 * quarters;
  });
}

bool Journal::is_filling() const {
  // While the disk fails, a flush frees nothing until a ring is tight.
  return has_ring_fuller_than(failing_ ? 3 : 1);
}

void Journal::close() {
  flush(MatchStore::Scope::all);
  store_->commit();  // What that flush has filed.
  const std::scoped_lock lock(rings_mutex_);
  const bool is_all_stored = std::ranges::none_of(rings_, [](const Ring& ring) {
    return ring.file->buffer().backlog() > 0 || ring.file->buffer().has_gaps();
  });
  if (!is_all_stored) return;
  first_ring_->close();
  for (const Path& other : folder_->other_rings()) folder_->disk().remove(other);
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
