#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include <backstep/server/rooms.hpp>

#include "room/host/late_arrivals.hpp"
#include "server/storage/replay_writer.hpp"
#include "server/storage/results/result_store.hpp"
#include "server/storage/unfinished_match.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// The refusal of a new match for want of a disk.
Error cannot_store(const std::string& why);

/// The matches of a data folder. Each is either unfinished, with a record in the log, or has a
/// result; and one commit takes it from the first to the second. That is why each has exactly one.
///
/// Changes are made in memory, and reach the disk in flush(). For one thread at a time, except as
/// noted.
class MatchStore {
 public:
  enum class Scope : std::uint8_t {
    urgent,  ///< The log, and the replays of the matches that have just opened or ended.
    all,
  };

  /// What came of a flush.
  struct Flushed {
    std::vector<std::pair<MatchId, Expected<>>> opened;  ///< One that failed has been discarded.
    std::vector<MatchId> ended;
    bool is_committed = false;    ///< Whether the log has every change.
    bool can_play_on = false;     ///< Whether it has, and so have the unfinished matches' replays.
    bool has_every_tick = false;  ///< Whether the replays have every entry, if that was asked.
    std::optional<DiskError> error;  ///< The worst. What it concerns will be tried again.
  };

  /// `posts_results` is as for a ResultStore. The references must outlive the result.
  static Expected<std::unique_ptr<MatchStore>> open(const DataFolder& folder, EventLog& log,
                                                    bool posts_results);

  /// A new match, which is stored whole or not at all. `snapshot` is its first.
  void open_match(RoomRecord room, GameRef game, Bytes snapshot);
  /// Leaves no trace of a match that nobody knows of.
  void discard(MatchId match);
  /// These do nothing for a match that is not unfinished.
  void update(RoomRecord room);
  void end(MatchResult result, std::optional<FatalCall> fatal_call = {});
  /// Ends a match that cannot go on, as `stopped` unless its replay has an end, and leaves that as
  /// it is.
  void set_aside(MatchId match, Tick tick, const std::string& why);

  /// Takes a match over from another server, with its replay so far unless that is empty.
  void import(UnfinishedMatch match, Buffer replay);
  /// Ends an unfinished match with the text of a result that the fleet has, and that parses.
  void end_as(std::string text);
  /// Forgets a match that has gone to another server. Its replay is deleted, or renamed.
  void release(MatchId match, bool keeps_replay);

  void add(const RingEntry& entry);
  Flushed flush(Scope scope);
  /// Gives up on the entries that the disk refused in the last flush.
  void drop_unwritten_ticks();
  /// Writes only the log, between flushes. False if that failed.
  bool commit() { return bool(commit_log()); }

  /// Whether a match's replay may yet change.
  [[nodiscard]] bool is_recording(MatchId match) const {
    return unfinished_.contains(match) || replays_.contains(match);
  }
  /// The files in the folder of replays to which nothing more will be added.
  [[nodiscard]] std::vector<Path> finished_replays() const;
  /// Called for each further one. It may be empty.
  std::function<void(const Path&)> on_recorded;

  /// Deletes the replays of matches that ended longer ago than `age`, unless they await their
  /// upload, and says how many.
  std::size_t prune_replays(Duration age);

  [[nodiscard]] const std::map<MatchId, UnfinishedMatch>& unfinished() const { return unfinished_; }

  // For recovery.

  /// Adds or replaces an unfinished match, whatever becomes of its replay.
  void put(UnfinishedMatch match);
  /// Says which game an unfinished match is of. Until then it cannot end.
  void set_game(MatchId match, GameRef game) { unfinished_.at(match).game = std::move(game); }
  /// The writer of a match's replay, which is reopened if need be. Null if it cannot be read.
  ReplayWriter* reopen_replay(MatchId match);
  void begin_replay(const ReplayHeader& header, Bytes snapshot);
  /// Ends the replays that an earlier run left without an end, though it had stored the result.
  void end_reopened_replays();

  // For any thread.

  ResultStore& results() { return results_; }
  /// Of a match that is unfinished, or among the latest several thousand to end, if its room has
  /// that name.
  [[nodiscard]] std::optional<RoomId> room_of(MatchId match, const std::string& name) const;
  /// As a FindOutcome.
  [[nodiscard]] std::optional<Expected<message::Outcome>> find_outcome(
      const OutcomeQuery& query) const;

 private:
  struct RoomOfMatch {
    RoomId id{};
    std::string name;
  };

  struct Ending {
    MatchId match{};
    std::optional<MatchEnd> end;  ///< For the replay.
    std::optional<FatalCall> fatal_call;
    LogFields set_aside;  ///< What to log once the result is stored, if that is how it ended.
  };

  MatchStore(const DataFolder& folder, EventLog& log, KeyValueLog rooms, bool posts_results);
  void store_result(MatchResult result, Ending ending);
  void store_text(std::string text, Ending ending);
  void write_replays(const std::set<MatchId>& matches, Flushed& flushed);
  DiskResult<> commit_log();
  void give_up_on_lost_replays();
  void note_lost_ticks(MatchId match);
  void refuse_opening(MatchId match, const DiskError& error, Flushed& flushed);
  void refuse_unstorable_openings(Flushed& flushed);
  void finish_endings(Flushed& flushed);

  const DataFolder* folder_;
  EventLog* events_;
  KeyValueLog log_;
  ResultStore results_;
  std::map<MatchId, UnfinishedMatch> unfinished_;
  std::map<MatchId, ReplayWriter> replays_;

  std::set<MatchId> openings_;            ///< Since the last flush.
  std::set<MatchId> imports_;             ///< The same.
  std::vector<Ending> endings_;           ///< Since the last commit.
  std::set<MatchId> still_recording_;     ///< Of those that have ended.
  std::map<MatchId, DiskError> failing_;  ///< The replays that the disk refuses.
  bool has_new_names_ = false;            ///< In replays/, since that was synced.

  mutable std::mutex mutex_;
  std::map<MatchId, RoomOfMatch> unsettled_;  ///< The matches whose result cannot be read yet.
};

}  // namespace backstep
