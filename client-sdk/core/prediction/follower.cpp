#include "client-sdk/core/prediction/follower.hpp"

namespace backstep {

Expected<> Follower::load(Bytes snapshot, StreamOffset offset) {
  if (auto loaded = predictor_.load(snapshot); !loaded) return loaded;
  if (std::exchange(diverged_, false)) ++parts_.stats.repaired_by_snapshot;
  arrived_ = predictor_.confirmed();
  arrived_end_ = end_of(arrived_) = offset;
  note_confirmed(std::nullopt);
  return {};
}

Expected<> Follower::rebase(StreamOffset offset) {
  arrived_ = predictor_.confirmed();
  arrived_end_ = end_of(arrived_) = offset;
  // Loading forgets the older ticks, whose inputs the new stream does not have.
  return predictor_.load(predictor_.match().snapshot());
}

void Follower::note_arrivals() {
  while (arrived_end_ < parts_.stream.received()) {
    const std::optional<StreamEntry> entry = parts_.stream.entry_at(arrived_end_);
    if (!entry) return;
    arrived_end_ = entry->end;
    ++arrived_;
  }
}

Expected<> Follower::confirm(Tick last, std::int64_t most) {
  last = std::min({last, arrived_, predictor_.confirmed() + most});
  while (predictor_.confirmed() < last) {
    const StreamEntry entry = *parts_.stream.entry_at(end_of(predictor_.confirmed()));
    if (auto confirmed = confirm_one(entry); !confirmed) return confirmed;
  }
  // The snapshot that a diverged client waits for may be of any tick since.
  if (!diverged_) parts_.stream.release(end_of(predictor_.oldest_kept()));
  return {};
}

Expected<> Follower::confirm_one(const StreamEntry& entry) {
  if (auto confirmed = predictor_.confirm(entry.record); !confirmed) return confirmed;
  end_of(predictor_.confirmed()) = entry.end;
  if (!diverged_ && !agrees_with(entry)) {
    if (auto repaired = repair(entry); !repaired) return repaired;
  }

  const Timeline& timeline = predictor_.match().timeline();
  for (const Seat seat : parts_.local.seats()) {
    if (!parts_.local.has_joined(timeline, seat)) continue;
    ++parts_.stats.inputs;
    parts_.stats.late_inputs += timeline.inputs().missing(seat) ? 1 : 0;
  }
  note_confirmed(entry.record);
  return {};
}

bool Follower::agrees_with(const StreamEntry& entry) const {
  return digest_check(predictor_.match().timeline().digest()) == entry.check;
}

Expected<> Follower::repair(const StreamEntry& entry) {
  ++parts_.stats.desyncs;
  const Match& match = predictor_.match();
  parts_.reporter.capture(predictor_);

  const Tick wrong = match.tick();
  if (auto loaded = predictor_.load(*predictor_.snapshot(predictor_.oldest_kept())); !loaded) {
    return loaded;
  }
  while (match.tick() < wrong) {
    const Bytes record = parts_.stream.entry_at(end_of(match.tick()))->record;
    if (auto confirmed = predictor_.confirm(record); !confirmed) return confirmed;
  }
  diverged_ = !agrees_with(entry);
  if (diverged_) {
    parts_.reporter.note_reproducible();
  } else {
    ++parts_.stats.repaired_by_rollback;
  }
  return {};
}

void Follower::note_confirmed(std::optional<Bytes> record) {
  const Match& match = predictor_.match();
  const Timeline& timeline = match.timeline();
  parts_.local.note_confirmed(timeline);
  const bool may_be_last =
      timeline.flags().finished || (timeline.flags().held && !parts_.local.has_waiting_command());
  // A wrong state vouches for no event. Those that the repair does not replay are cancelled.
  if (!diverged_) parts_.events.confirm(match.tick(), may_be_last);
  if (!parts_.on_confirmed) return;
  parts_.on_confirmed({.tick = match.tick(),
                       .hash = match.hash(),
                       .digest = timeline.digest(),
                       .agreed = !diverged_,
                       .loaded = !record,
                       .record = record.value_or(Bytes{}),
                       .snapshot = match.snapshot(),
                       .state = match.state(),
                       .flat_state = predictor_.flat_state(match.tick())});
}

}  // namespace backstep
