#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include <backstep/server/rooms.hpp>

#include "server/storage/data_folder.hpp"
#include "server/storage/key_value_log.hpp"
#include "server/telemetry/log.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

inline Error bad_cursor() {
  return {ErrorCode::invalid_argument, "`after` must be the `next` of an earlier answer"};
}

/// The results of a data folder, in the order in which their matches ended, and how far each has
/// got on its way to the backend.
///
/// A result is first stored in the log, which has room for it even on a full disk. From then on it
/// can be read. It is then filed: written to results/, and listed in an index.
class ResultStore {
 public:
  /// A result's place in the order, from 0.
  using Sequence = std::uint64_t;

  static constexpr std::size_t max_page_results = 100;
  static constexpr std::size_t max_page_bytes = 4 << 20;

  struct Page {
    std::vector<std::string> results;  ///< Each is valid JSON.
    std::string next;
  };

  struct Entry {
    MatchId match{};
    RoomId room{};
    std::int64_t unix_seconds = 0;
    bool is_for_post = false;
  };

  /// A folder whose log knows of no results takes in those that lie in results/. `posts` says
  /// whether new results are to be posted to the backend. The references must outlive it.
  ResultStore(const DataFolder& folder, KeyValueLog& log, EventLog& events, bool posts);

  // For the thread that has the log.

  void add(MatchId match, RoomId room, std::string json);
  /// Puts what the backend has acknowledged into the log.
  void save();
  /// Lets what was added be read, once the log has been committed.
  void publish();
  /// Those that are published and not filed.
  [[nodiscard]] std::vector<MatchId> unfiled() const;
  DiskResult<> file();
  /// No backend polls this folder, so a result that is not to be posted counts as delivered.
  void leave_polling_to_the_fleet() { is_polled_elsewhere_ = true; }
  /// Deletes the results that are older than `age` and have been delivered, and says how many.
  std::size_t prune(Duration age);

  // For any thread.

  /// The text of the result's file; `not_found` if there is none, or it is damaged.
  [[nodiscard]] Expected<std::string> json(MatchId match) const;
  [[nodiscard]] Expected<MatchResult> result(MatchId match) const;
  /// These three know the latest several thousand matches.
  [[nodiscard]] std::optional<MatchId> last_match_of(RoomId room) const;
  [[nodiscard]] std::optional<RoomId> room_of(MatchId match) const;
  [[nodiscard]] std::vector<Entry> latest() const;

  /// json(), for a backend that polls.
  Expected<std::string> fetch(MatchId match);
  /// The first few results after a cursor, which acknowledges those before it. A cursor that is
  /// empty, or another folder's, stands for the start.
  Expected<Page> fetch_after(std::string_view cursor);

  /// The results from `first` on that the backend has yet to acknowledge a post of.
  [[nodiscard]] std::vector<std::pair<Sequence, MatchId>> unposted(Sequence first) const;
  void acknowledge_post(Sequence sequence);
  [[nodiscard]] std::size_t unposted_count() const;
  [[nodiscard]] std::set<MatchId> unposted_matches() const;

  /// Whether a result has yet to be posted, or to be fetched by a backend that has been polling.
  [[nodiscard]] bool awaits_delivery() const;

 private:
  struct Unfiled {
    Entry entry;
    std::string json;  ///< Empty for one that was found in results/.
  };

  void load();
  void take_in_files();
  void remember(const Entry& entry);
  void put(Sequence sequence, const Unfiled& result);
  /// Up to `most` entries from `first` on, from the index or else from memory.
  [[nodiscard]] Expected<std::vector<Entry>> entries_from(Sequence first, std::size_t most) const;
  /// A cursor names the match before its place, so it means nothing to a folder with another
  /// history.
  [[nodiscard]] Expected<MatchId> match_before(Sequence sequence) const;
  [[nodiscard]] Expected<Sequence> parse_cursor(std::string_view cursor) const;

  const DataFolder* folder_;
  KeyValueLog* log_;
  EventLog* events_;
  bool posts_;
  bool is_polled_elsewhere_ = false;
  std::vector<Unfiled> unpublished_;
  Buffer saved_counters_;
  Sequence aged_ = 0;                 ///< Those before it were old enough to be pruned,
  std::map<Sequence, Entry> spared_;  ///< and these of them had not been delivered.

  // Only the log's thread changes the first three.
  mutable std::mutex mutex_;
  Sequence filed_ = 0;
  std::deque<Unfiled> unfiled_;  ///< From `filed_` on.
  Sequence pruned_ = 0;          ///< None before it is left.
  Sequence polled_ = 0;
  std::map<Sequence, MatchId> unposted_;
  std::vector<Sequence> newly_posted_;
  std::deque<Entry> recent_;
  std::map<RoomId, MatchId> last_matches_;  ///< Of the rooms in `recent_`.
  std::set<MatchId> unfetched_;             ///< Of this run's matches in `recent_`.
  std::optional<std::int64_t> polled_at_;
};

}  // namespace backstep
