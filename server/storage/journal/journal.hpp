#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "server/storage/match_store.hpp"
#include "server/telemetry/metrics.hpp"

namespace backstep {

/// Carries what rooms do into a MatchStore, without a room ever waiting for the disk.
///
/// Ticks come through the ring, which takes no lock and outlives the process, so they may be sent
/// to clients at once. Everything else is rare, and comes through a queue; whoever must not act on
/// it before it is stored is called back. It has no thread: its owner calls flush().
class Journal {
 public:
  /// Called from flush().
  using Stored = std::function<void(Expected<>)>;

  /// How long to keep the files of matches that have ended. Nothing means for ever.
  struct Retention {
    std::optional<Duration> replays;
    std::optional<Duration> results;
  };

  /// `folder` and `log` must outlive it.
  Journal(RingFile ring, std::unique_ptr<MatchStore> store, const DataFolder& folder,
          EventLog& log);

  // For any thread. Each call is for a match that has no other one waiting, but for changed().

  [[nodiscard]] RingBuffer buffer(std::size_t worker) const { return buffers_[worker]; }
  void opened(room_event::MatchOpened opened, Stored stored);
  /// `stored` of its opening may then never be called.
  void discarded(MatchId match);
  void changed(RoomRecord room);
  void ended(MatchResult result, Stored stored);
  void set_aside(room_event::MatchSetAside aside);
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
  /// Whether the ticks should be flushed before their time, to make room in the ring.
  [[nodiscard]] bool is_filling() const;
  /// The last flush, once the workers have stopped.
  void close();

 private:
  /// All that is waiting of one match, which bounds the queue by the number of rooms.
  struct Changes {
    std::optional<Buffer> first_snapshot;
    std::optional<RoomRecord> room;
    bool is_discarded = false;
    std::optional<MatchResult> result;
    std::optional<room_event::MatchSetAside> aside;
    Stored stored;
    std::uint64_t order = 0;
  };

  void queue(MatchId match, const std::function<void(Changes&)>& change);
  void take_ticks();
  void apply(MatchId match, Changes changes);
  void release_ticks();
  void note_health(const MatchStore::Flushed& flushed);

  RingFile ring_;
  std::vector<RingBuffer> buffers_;
  std::unique_ptr<MatchStore> store_;
  const DataFolder* folder_;
  EventLog* log_;
  std::vector<std::size_t> taken_;  ///< By buffer: in the store, but not yet on the disk.
  std::map<MatchId, Stored> callbacks_;
  bool failing_ = false;           ///< Whether the last flush did.
  bool is_known_to_fail_ = false;  ///< What the server's log last said.
  std::atomic<std::uint64_t> errors_ = 0;

  mutable std::mutex mutex_;
  std::map<MatchId, Changes> queue_;
  std::uint64_t queued_ = 0;
  std::vector<Stored> barriers_;
  std::optional<std::string> refusal_;
};

/// Deletes what `retention` does not keep.
void prune(MatchStore& store, const Journal::Retention& retention, EventLog& log);

}  // namespace backstep
