#include "server/storage/journal/room_journal.hpp"

#include "base/overloaded.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {

void RoomJournal::on_event(RoomEvent event) {
  using namespace room_event;
  buffer_.set_running({});
  std::visit(
      Overloaded{[&](MatchOpened& opened) { journal_->opened(std::move(opened), await_receipt()); },
                 [&](MatchDiscarded& discarded) { journal_->discarded(discarded.match); },
                 [&](RoomChanged& changed) { journal_->changed(std::move(changed.room)); },
                 [&](MatchStarted& started) {
                   match_ = started.setup.id;
                   snapshots_.taken(view_snapshot(started.snapshot)->tick);
                 },
                 [&](MatchEnded& ended) { end(ended, {}); },
                 [&](MatchSetAside& aside) { journal_->set_aside(std::move(aside)); },
                 [](auto& /*the others are not stored*/) {}},
      event);
}

void RoomJournal::end(const room_event::MatchEnded& ended, std::function<void()> stored) {
  buffer_.set_running({});
  auto then = [buffer = buffer_, was_in_gap = std::exchange(in_gap_, false),
               stored = std::move(stored)] {
    if (was_in_gap) buffer.close_gap();  // With the result stored, the lost ticks need no epoch.
    if (stored) stored();
  };
  journal_->ended({.match = std::uint64_t(ended.match),
                   .room = room_,
                   .end = ended.end,
                   .hash = ended.hash,
                   .players = players_of(ended.players),
                   .failure = ended.failure},
                  await_receipt(std::move(then)));
}

Journal::Stored RoomJournal::await_receipt(std::function<void()> then) {
  receipt_ = std::make_shared<Receipt>();
  return [receipt = receipt_, then = std::move(then)](Expected<> outcome) {
    if (then) then();
    receipt->outcome = std::move(outcome);
    receipt->is_in.store(true, std::memory_order_release);
  };
}

std::optional<Expected<>> RoomJournal::stored() const {
  if (!receipt_->is_in.load(std::memory_order_acquire)) return std::nullopt;
  return receipt_->outcome;
}

void RoomJournal::on_sealed(const SealedTick& tick) {
  buffer_.set_running({});
  if (in_gap_) {
    // Recovery steps the last tick again, to learn whether the clock stops.
    if (tick.stops_clock || !push_snapshot(tick)) return;
    in_gap_ = false;
    buffer_.close_gap();
  } else if (!push_entry(buffer_,
                         {match_, RingEntry::Kind::tick, tick.tick, tick.digest, tick.record})) {
    in_gap_ = true;
    buffer_.open_gap();
  } else if (snapshots_.due(tick.tick, tick.snapshot.size())) {
    push_snapshot(tick);
  }
}

bool RoomJournal::push_snapshot(const SealedTick& tick) {
  // A snapshot can wait, so it leaves room for the ticks of every match.
  const std::size_t backlog = buffer_.backlog();
  const bool is_modest = backlog + tick.snapshot.size() <= buffer_.size() / 4 * 3;
  const bool is_alone =
      backlog <= buffer_.size() / 16 && tick.snapshot.size() <= buffer_.size() / 8 * 7;
  if (!is_modest && !is_alone) return false;
  if (!push_entry(buffer_,
                  {match_, RingEntry::Kind::snapshot, tick.tick, tick.digest, tick.snapshot}))
    return false;
  snapshots_.taken(tick.tick);
  return true;
}

}  // namespace backstep
