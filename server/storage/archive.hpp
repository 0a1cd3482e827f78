#pragma once

#include <map>
#include <optional>
#include <set>

#include "replay/replay_encoder.hpp"
#include "replay/replay_file.hpp"
#include "server/storage/data_folder.hpp"
#include "server/storage/journal_entry.hpp"
#include "server/telemetry/log.hpp"
#include "sim/game/loaded_game.hpp"

namespace backstep {

/// Turns journal entries into files: for each match a replay, its notes while it is unfinished, and
/// then its result. An entry that it has had before, in this run or the last, changes nothing. For
/// one thread at a time.
class Archive {
 public:
  enum class Scope : std::uint8_t {
    begun,  ///< Only the matches that have no file yet, however many others there are.
    all,
  };

  /// The arguments must outlive it.
  Archive(const DataFolder& folder, const LoadedGame& game, EventLog& log)
      : folder_(&folder), game_(&game), log_(&log) {}

  /// Goes on with a match that an earlier run left unfinished.
  void reopen(MatchId match, const ReplayFile& replay);

  void add(MatchId match, const JournalEntry& entry);
  void note_epoch(MatchId match, std::uint32_t epoch);
  /// Notes that the process died in the match's game code, and returns when it last did.
  std::optional<Tick> note_crash(MatchId match, Tick tick);
  /// Whether the replay lacks ticks that were added.
  [[nodiscard]] bool has_gap(MatchId match) const;
  /// Writes the result, but leaves the replay as it is.
  void set_aside(const MatchResult& result);

  [[nodiscard]] std::size_t match_count() const { return open_.size(); }

  /// Writes and syncs what was added. After an error, nothing is lost: call it again.
  Expected<> flush(Scope scope = Scope::all);

 private:
  struct OpenMatch {
    ReplayEncoder encoder;
    Tick last_snapshot;
    GrowingFile replay;
    GrowingFile notes;
    std::optional<GameIdentity> earlier_game;  ///< If an earlier run began it.
    std::vector<MatchResult::Player> players;
    std::optional<Tick> crashed_at;
    bool has_gap = false;
  };

  void add(MatchId id, OpenMatch* match, const journal_entry::Begin& begin);
  static void add(MatchId id, OpenMatch* match, const journal_entry::Sealed& sealed);
  static void add(MatchId id, OpenMatch* match, const journal_entry::Snapshot& entry);
  static void add(MatchId id, OpenMatch* match, const MatchResult::Player& player);
  void add(MatchId id, OpenMatch* match, const MatchResult& result);
  Expected<> for_each_file(Scope scope, Expected<> (GrowingFile::*action)());
  [[nodiscard]] bool covers(Scope scope, MatchId match) const;
  Expected<> write_results();
  [[nodiscard]] bool is_past_help(const Error& error, MatchId match) const;

  const DataFolder* folder_;
  const LoadedGame* game_;
  EventLog* log_;
  std::map<MatchId, OpenMatch> open_;
  std::map<MatchId, MatchResult> results_;  ///< Not yet written.
  std::set<MatchId> begun_;                 ///< Since the last flush.
};

}  // namespace backstep
