#include "server/storage/journal_writer.hpp"

#include "server/platform/clock.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_waiting_results = 16384;

}  // namespace

bool JournalWriter::push_result(MatchResult result, bool closes_gap) {
  if (waiting_.size() >= max_waiting_results) return false;
  waiting_.push_back({std::move(result), closes_gap});
  retry_results();
  return true;
}

void JournalWriter::retry_results() {
  for (; !waiting_.empty(); waiting_.pop_front()) {
    const auto& [result, closes_gap] = waiting_.front();
    if (!push_entry(lane_, MatchId{std::get<MatchResult>(result).match}, result)) return;
    if (closes_gap) lane_.close_gap();
  }
}

MatchJournal::MatchJournal(RingBuffer lane, const std::string& room,
                           const room_event::MatchStarted& started, std::uint32_t tick_rate)
    : lane_(lane),
      begin_{started.setup, room, unix_now()},
      snapshots_(tick_rate, {}),
      begun_(started.resumed) {
  restart(view_snapshot(started.snapshot)->tick, started.snapshot);
}

void MatchJournal::add(const SealedTick& tick) {
  if (in_gap_) return restart(tick.tick, tick.snapshot);
  if (!push_entry(lane_, match(), journal_entry::Sealed{tick.tick, tick.digest, tick.record})) {
    return set_gap(true);
  }
  if (snapshots_.due(tick.tick, tick.snapshot.size()) &&
      push_entry(lane_, match(), journal_entry::Snapshot{tick.snapshot})) {
    snapshots_.taken(tick.tick);
  }
}

void MatchJournal::add(const MatchResult::Player& player) {
  // The result names them all again, so this only matters if the server dies as well.
  static_cast<void>(push_entry(lane_, match(), player));
}

void MatchJournal::restart(Tick tick, Bytes snapshot) {
  // Waiting for some room to spare keeps a full ring from being filled with snapshots.
  if (in_gap_ && lane_.backlog() > lane_.size() / 2) return;
  begin_.snapshot = snapshot;
  const bool pushed = begun_ ? push_entry(lane_, match(), journal_entry::Snapshot{snapshot})
                             : push_entry(lane_, match(), begin_);
  set_gap(!pushed);
  if (!pushed) return;
  begun_ = true;
  snapshots_.taken(tick);
}

void MatchJournal::set_gap(bool in_gap) {
  if (std::exchange(in_gap_, in_gap) != in_gap) in_gap ? lane_.open_gap() : lane_.close_gap();
}

}  // namespace backstep
