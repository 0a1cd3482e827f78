#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "server/storage/journal/checkpoint_cache.hpp"
#include "server/storage/match_store.hpp"
#include "server/storage/room_recorder.hpp"
#include "server/telemetry/metrics.hpp"

namespace backstep {

/// Carries what rooms do into a MatchStore, without a room ever waiting for the disk.
///
/// Ticks come through the rings, which take no lock and outlive the process, so they may be sent
/// to clients at once. Everything else is rare, and comes through a queue; whoever must not act on
/// it before it is stored is called back. It has no thread: its owner calls flush().
class Journal final : public RoomRecorder {
 public:
  /// How long to keep the files of matches that have ended. Nothing means for ever.
  struct Retention {
    std::optional<Duration> replays;
    std::optional<Duration> results;
  };

  /// `first_ring` goes to the first worker. `folder` and `log` must outlive it.
  Journal(RingFile first_ring, std::unique_ptr<MatchStore> store, Duration spectator_delay,
          const DataFolder& folder, EventLog& log);

  // For any thread.

  /// A ring for a worker, which the journal reads, and deletes once it is empty and nobody else has
  /// it. Unless it is `on_disk` and the disk has room, it is in memory, and the next run cannot
  /// trust the rings. For one thread at a time.
  Expected<std::shared_ptr<RingFile>> add_ring(bool on_disk = true);

  /// `stored` is called from flush().
  void record(const std::string& room, const GameRef& game, RoomEvent event,
              Stored stored = {}) override;
  /// Of a match from an earlier run, or another server.
  void adopt(Checkpoint checkpoint, std::uint32_t tick_rate);
  /// As of the last tick that any ring has. Nothing for a match that has ended.
  std::optional<CheckpointCache::Latest> checkpoint_of(MatchId match);

  /// As the cache's, up to the last tick that any ring has.
  [[nodiscard]] bool read_ticks(MatchId match, Tick last, const CheckpointCache::VisitTick& visit);

  // These three are as the MatchStore's. A match that is released has no room any more, and is not
  // imported again until that is stored.
  void import(UnfinishedMatch match, Buffer replay);
  void end_as(MatchId match, std::string result, Stored stored);
  void release(MatchId match, bool keeps_replay);

  /// Calls back once all that was queued before has been stored, or has failed to be.
  void when_stored(Stored stored);

  /// Refuses while the disk is full, nearly so, or does not take the log or the results.
  [[nodiscard]] Expected<> check_storage() const;
  /// All but `lag`.
  [[nodiscard]] JournalMetrics metrics() const;
  MatchStore& store() { return *store_; }

  /// Called when something has been queued. Set it before anything is.
  std::function<void()> on_queued;

  // For its owner.

  /// Stores what is queued, and with Scope::all the ticks too. Returns whether nothing failed.
  bool flush(MatchStore::Scope scope);
  /// Whether the ticks should be flushed before their time, to make room in a ring.
  [[nodiscard]] bool is_filling() const;
  /// The last flush, once the workers have stopped.
  void close();

 private:
  /// All that is waiting of one match, which bounds the queue by the number of rooms.
  struct Changes {
    std::optional<Buffer> first_snapshot;
    std::optional<RoomRecord> room;
    bool is_discarded = false;
    GameRef game;
    std::optional<MatchResult> result;
    std::optional<FatalCall> fatal_call;
    std::optional<room_event::MatchSetAside> aside;
    std::optional<std::string> result_text;
    std::optional<bool> release_keeps_replay;
    Stored stored;
    std::uint64_t order = 0;
  };

  struct Ring {
    std::shared_ptr<RingFile> file;
    std::size_t number = 0;
    std::size_t collected = 0;  ///< Bytes that have been read, and not released.
    std::size_t in_store = 0;   ///< Those of them that the store has, if not yet the disk.
  };

  void opened(room_event::MatchOpened opened, const GameRef& game, Stored stored);
  void ended(const std::string& room, room_event::MatchEnded ended, Stored stored);
  void forget(MatchId match);
  [[nodiscard]] bool has_ring_fuller_than(std::size_t quarters) const;
  void collect_ticks();
  void queue(MatchId match, const std::function<void(Changes&)>& change);
  void take_ticks();
  void apply(MatchId match, Changes changes);
  void release_ticks();
  void note_health(const MatchStore::Flushed& flushed);

  std::shared_ptr<RingFile> first_ring_;
  std::size_t rings_given_out_ = 0;
  std::unique_ptr<MatchStore> store_;
  Duration spectator_delay_;
  const DataFolder* folder_;
  EventLog* log_;
  std::map<MatchId, Stored> callbacks_;
  bool failing_ = false;           ///< Whether the last flush did.
  bool is_known_to_fail_ = false;  ///< What the server's log last said.
  std::atomic<std::uint64_t> errors_ = 0;

  mutable std::mutex rings_mutex_;
  std::vector<Ring> rings_;
  std::vector<Buffer> collected_;  ///< Entries that the cache has, and the store has not.
  CheckpointCache cache_;

  mutable std::mutex mutex_;
  std::map<MatchId, Changes> queue_;
  std::vector<std::pair<UnfinishedMatch, Buffer>> imports_;
  std::uint64_t queued_ = 0;
  std::vector<Stored> barriers_;
  std::optional<std::string> refusal_;
};

/// Deletes what `retention` does not keep.
void prune(MatchStore& store, const Journal::Retention& retention, EventLog& log);

}  // namespace backstep
