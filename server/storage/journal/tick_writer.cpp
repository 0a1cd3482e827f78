#include "server/storage/journal/tick_writer.hpp"

#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

constexpr std::int64_t interim_snapshots_per_second = 4;
constexpr std::int64_t interim_bytes_per_second = 16 << 10;

}  // namespace

void TickWriter::on_event(const RoomEvent& event) {
  if (const auto* const opened = std::get_if<room_event::MatchOpened>(&event)) {
    match_ = opened->room.setup.id;
    snapshots_.taken(view_snapshot(opened->snapshot)->tick);
  } else if (const auto* const recovered = std::get_if<room_event::MatchRecovered>(&event)) {
    match_ = recovered->setup.id;
    snapshots_.taken(recovered->snapshot_tick);
  }
}

void TickWriter::close_gap() {
  if (std::exchange(in_gap_, false)) buffer_.close_gap();
}

void TickWriter::on_sealed(const SealedTick& tick) {
  if (in_gap_) {
    // Recovery steps the last tick again, to learn whether the clock stops.
    if (!tick.stops_clock && push_snapshot(tick)) close_gap();
  } else if (!push(RingEntry::Kind::tick, tick)) {
    in_gap_ = true;
    buffer_.open_gap();
  } else if (snapshots_.due(tick.tick, tick.snapshot.size())) {
    push_snapshot(tick);
  } else {
    push_interim_snapshot_if_due(tick);
  }
}

bool TickWriter::push(RingEntry::Kind kind, const SealedTick& tick) {
  const bool is_tick = kind == RingEntry::Kind::tick;
  ticks_since_snapshot_ = is_tick ? ticks_since_snapshot_ + 1 : 0;
  return push_entry(buffer_, {match_, kind, tick.tick, tick.digest,
                              is_tick ? tick.record : tick.snapshot, tick.hash});
}

void TickWriter::push_interim_snapshot_if_due(const SealedTick& tick) {
  const bool is_due =
      ticks_since_snapshot_ * interim_snapshots_per_second >= tick_rate_ &&
      ticks_since_snapshot_ * interim_bytes_per_second >= std::ssize(tick.snapshot) * tick_rate_;
  // While the disk is behind, the ring's space is for what the replays need.
  if (is_due && buffer_.backlog() + tick.snapshot.size() <= buffer_.size() / 8)
    push(RingEntry::Kind::interim_snapshot, tick);
}

bool TickWriter::push_snapshot(const SealedTick& tick) {
  // A snapshot can wait, so it leaves room for the ticks of every match.
  const std::size_t backlog = buffer_.backlog();
  const bool is_modest = backlog + tick.snapshot.size() <= buffer_.size() / 4 * 3;
  const bool is_alone =
      backlog <= buffer_.size() / 16 && tick.snapshot.size() <= buffer_.size() / 8 * 7;
  if (!is_modest && !is_alone) return false;
  if (!push(RingEntry::Kind::snapshot, tick)) return false;
  snapshots_.taken(tick.tick);
  return true;
}

}  // namespace backstep
