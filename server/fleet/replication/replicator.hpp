#pragma once

#include <map>
#include <set>

#include "server/fleet/registry.hpp"
#include "server/fleet/replication/replica.hpp"

namespace backstep {

/// Stands between a server's rooms and its journal, and keeps the store's copy of each match from
/// its opening until its result has been delivered.
///
/// A result reaches the journal, and so anyone at all, only once the store has taken it from the
/// match's owner. That is why a match has one, however many servers believe that they have it.
class Replicator final : public RoomRecorder {
 public:
  enum class Stage : std::uint8_t {
    opening,     ///< The journal is storing it.
    confirming,  ///< It is from an earlier run, and goes on if it is still this server's.
    playing,
    handed_over,  ///< Perhaps. Nothing is written until that is known.
    ending,       ///< Its result waits for the store,
    filing,       ///< then for the journal,
    delivering,   ///< and then for the backend and the bucket.
    erasing,      ///< Its copy is being deleted.
    leaving,      ///< It is another server's. Its room is closing,
    releasing,    ///< and then the journal is forgetting it.
  };

  struct Ending {
    std::string result;
    std::optional<RoomEvent> event;  ///< Unless the result has come from the store.
    Stored stored;
    bool is_declined = false;  ///< The match is left to the other servers instead.
  };

  struct Held {
    Replica replica;
    Stage stage = Stage::opening;
    bool is_busy = false;     ///< A transaction is out.
    bool is_doubted = false;  ///< The lease has lapsed, which the replica has yet to be told.
    /// Whether failing to play it here ends it. Otherwise another server may do better.
    bool is_last_resort = false;
    bool is_playable = true;  ///< As far as is known when it is recovered.
    bool is_uploaded = false;
    std::function<void()> on_first_write;  ///< Announces it, or resumes it.
    std::optional<Ending> ending;
    bool keeps_replay = false;  ///< When it leaves.
    std::optional<std::uint64_t> fallbacks_version;
  };

  /// Both must outlive it.
  Replicator(FleetServices& services, const Registry& registry)
      : services_(&services), registry_(&registry) {}

  void record(const std::string& room, const GameRef& game, RoomEvent event,
              Stored stored = {}) override;
  /// For an unfinished match of an earlier run. `resume` is called if it is still this server's,
  /// but one that is not playable here is left to the others if the store has it.
  void recover(const RoomRecord& record, const GameRef& game, bool is_playable,
               std::function<void()> resume);

  /// Takes on a match that the store has just given this server, as `owner_text`, and resumes it.
  /// One that cannot go on here is declined, or as a last resort set aside.
  void import(StoredRoom room, const GameRef& game, std::string owner_text,
              Expected<MatchImage> image, bool is_last_resort);
  /// The same for one that has its result, which is yet to be delivered.
  void import_ended(StoredRoom room, std::string owner_text, Buffer replay, std::string result);

  /// Null if it has no such match.
  [[nodiscard]] const Held* find(MatchId match) const;
  /// The match that a client is looking for, if it has one that has yet to be filed.
  [[nodiscard]] const Held* find(const OutcomeQuery& query) const;
  /// Whether it has lately failed to play the match, and left it to the other servers.
  [[nodiscard]] bool has_declined(MatchId match) const { return declined_.contains(match); }
  [[nodiscard]] const std::map<MatchId, Held>& matches() const { return matches_; }

  // For a move of a match that is playing.

  void pin_checkpoint(MatchId match, bool is_pinned);
  /// Its last ticks, and a new owner. The match must be registered, and not busy. Follow it with
  /// one of the next two.
  Transaction hand_over(MatchId match, ServerId server);
  void release(MatchId match, bool keeps_replay);
  void take_back(MatchId match);

  void advance();
  [[nodiscard]] Instant deadline() const { return round_at_; }
  /// Has the next advance() send all that has changed.
  void hurry() { round_at_ = Instant::min(); }
  /// From now on even a full store is given the ticks, as this server will not keep them.
  void drain() { is_draining_ = true; }
  /// Whether it has just had ticks refused.
  [[nodiscard]] bool is_store_full() const {
    return !is_draining_ && services_->now() < full_until_;
  }
  void add_metrics(FleetMetrics& metrics) const;

 private:
  Held* held(MatchId match);
  Held& add(StoredRoom room, const GameRef& game, Stage stage);
  void forget(MatchId match);
  void open(const GameRef& game, room_event::MatchOpened opened, Stored stored);
  void discard(Held& held);
  void end(Held& held, MatchResult result, const RoomEvent& event, Stored stored);
  void set_aside(Held& held, const room_event::MatchSetAside& aside, Stored stored);
  void finish_leaving(Held& held);

  void attend(Held& held);
  void update_fallbacks(Held& held);
  static void go_on_without_store(Held& held);
  /// `done` is called only if the transaction succeeds.
  void submit(Held& held, Transaction transaction,
              std::function<void(Held&, const std::vector<StoreReply>&)> done);
  void note_full_store(const Error& error);
  void probe(Held& held);
  void write(Held& held);
  void write_result(Held& held);
  void disown(Held& held);

  void file(Held& held);
  void note_deliveries();
  void erase(Held& held);

  FleetServices* services_;
  const Registry* registry_;
  std::map<MatchId, Held> matches_;
  std::multimap<std::string, MatchId> by_name_;
  std::set<MatchId> due_;
  std::map<MatchId, Instant> declined_;  ///< And until when that is remembered.
  Instant round_at_ = Instant::min();
  bool is_draining_ = false;
  Instant full_until_ = Instant::min();
  Instant log_fullness_at_ = Instant::min();
  std::uint64_t contacts_ = 0;  ///< The registry's.
};

}  // namespace backstep
