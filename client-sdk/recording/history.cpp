#include "client-sdk/recording/history.hpp"

#include <algorithm>
#include <utility>

#include "base/copy_bytes.hpp"
#include "replay/replay_encoder.hpp"

namespace backstep {

Bytes History::Chapter::record(Tick tick) const {
  const std::size_t begin = tick - 1 > first ? entry(tick - 1).end : 0;
  return Bytes(records).subspan(begin, entry(tick).end - begin);
}

History::History(GameHandle game, Duration length)
    : game_(std::move(game)), length_(game_->ticks_in(length) + 1) {}

// Keeping

void History::note_confirmed(const MatchSetup& setup, const GameData& data,
                             const ConfirmedTick& confirmed) {
  // In a new epoch, some of the ticks that were confirmed have never happened.
  if (!setup_ || setup_->id != setup.id || setup_->epoch != setup.epoch) {
    setup_ = setup;
    data_ = data;
    withdraw_from(Tick{0});
    reader_.reset();
  }
  if (!confirmed.agreed) return;
  if (confirmed.loaded) withdraw_from(confirmed.tick);
  if (confirmed.loaded || chapters_.empty() || chapters_.back().last() != confirmed.tick - 1)
    return begin_chapter(confirmed);

  Chapter& chapter = chapters_.back();
  chapter.records.insert(chapter.records.end(), confirmed.record.begin(), confirmed.record.end());
  chapter.ticks.push_back({chapter.records.size(), confirmed.digest});
  if (chapter.ticks.size() >= game_->table().tick_rate) begin_chapter(confirmed);
}

void History::begin_chapter(const ConfirmedTick& confirmed) {
  const auto size_of = [](const Chapter& one) { return one.snapshot.size() + one.records.size(); };
  std::size_t bytes = confirmed.snapshot.size();
  for (const Chapter& chapter : chapters_) bytes += size_of(chapter);
  while (!chapters_.empty() &&
         (chapters_.front().last() < confirmed.tick - length_ || bytes > max_bytes)) {
    bytes -= size_of(chapters_.front());
    spare_ = std::move(chapters_.front());
    chapters_.erase(chapters_.begin());
  }
  Chapter& chapter = chapters_.emplace_back(std::exchange(spare_, {}));
  chapter.first = confirmed.tick;
  chapter.snapshot.assign(confirmed.snapshot.begin(), confirmed.snapshot.end());
  chapter.records.clear();
  chapter.ticks.clear();
}

void History::withdraw_from(Tick tick) {
  is_reader_sound_ = false;
  std::erase_if(chapters_, [tick](const Chapter& chapter) { return chapter.first >= tick; });
  while (!chapters_.empty() && chapters_.back().last() >= tick) chapters_.back().ticks.pop_back();
}

// Reading

std::optional<TickRange> History::range() const {
  if (chapters_.empty()) return std::nullopt;
  return TickRange{chapters_.front().first, chapters_.back().last()};
}

Error History::lacks(const std::string& what) const {
  const std::optional<TickRange> kept = range();
  if (!kept) return {ErrorCode::not_found, "the history is empty, as there is no state yet"};
  return {ErrorCode::not_found, "the history lacks " + what + "; it reaches from tick " +
                                    std::to_string(kept->first.number) + " to " +
                                    std::to_string(kept->last.number) +
                                    ", without any that the client skipped by loading a snapshot"};
}

Expected<RawPastTick> History::read(Tick tick) {
  // Of two chapters that meet at the tick, the earlier has its events.
  const auto chapter = std::ranges::lower_bound(chapters_, tick, {}, &Chapter::last);
  if (chapter == chapters_.end() || tick < chapter->first)
    return lacks("tick " + std::to_string(tick.number));
  if (auto sought = seek(*chapter, tick); !sought) return sought.error();
  return RawPastTick{tick, reader_->state(), reader_->instance().flat_state(),
                     reader_->instance().native(), events_};
}

Expected<> History::seek(const Chapter& chapter, Tick tick) {
  if (!reader_) {
    Expected<Match> match = Match::create(game_, data_, setup_->options);
    if (!match) return match.error();
    reader_ = *std::move(match);
  }
  if (!std::exchange(is_reader_sound_, false) || reader_->tick() < chapter.first ||
      reader_->tick() > tick) {
    events_.clear();
    if (auto restored = reader_->restore(chapter.snapshot); !restored) return restored;
  }
  while (reader_->tick() < tick) {
    const Tick next = reader_->tick() + 1;
    events_.clear();
    if (auto advanced = reader_->advance(chapter.record(next), this); !advanced) return advanced;
    if (reader_->timeline().digest() != chapter.entry(next).digest) {
      return Error{ErrorCode::game_failed, "tick " + std::to_string(next.number) +
                                               " came out otherwise when it was played again: the "
                                               "game is not deterministic"};
    }
  }
  is_reader_sound_ = true;
  return {};
}

void History::emit(Tick tick, const BackstepEvent& event) {
  constexpr std::size_t max_events = 4096;
  if (events_.size() == max_events) return;
  RawEvent& kept = events_.emplace_back(
      RawEvent{EventStage::confirmed, event.type, event.key, tick, 0, event.payload.size});
  copy_bytes(to_bytes(event.payload), kept.storage);
}

Expected<Buffer> History::encode(TickRange wanted) {
  auto chapter = std::ranges::lower_bound(chapters_, wanted.first, {}, &Chapter::last);
  if (chapter == chapters_.end() || std::max(wanted.first, chapter->first) > wanted.last) {
    return lacks("the ticks from " + std::to_string(wanted.first.number) + " to " +
                 std::to_string(wanted.last.number));
  }
  if (auto sought = seek(*chapter, std::max(wanted.first, chapter->first)); !sought)
    return sought.error();

  ReplayEncoder file = ReplayEncoder::start(
      {.game = game_->identity(), .setup = *setup_, .by_client = true}, reader_->snapshot());
  SnapshotSchedule snapshots(game_->table().tick_rate, file.last_tick());
  for (; chapter != chapters_.end() && chapter->first <= wanted.last; ++chapter) {
    if (chapter->first > file.last_tick() ||
        snapshots.due(chapter->first, chapter->snapshot.size())) {
      file.snapshot(chapter->snapshot);
      snapshots.taken(chapter->first);
    }
    for (Tick tick = file.last_tick() + 1; tick <= std::min(chapter->last(), wanted.last); ++tick)
      file.tick(tick, chapter->record(tick), chapter->entry(tick).digest);
  }
  return file.take();
}

}  // namespace backstep
