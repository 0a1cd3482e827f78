#include "sim/match/snapshot_history.hpp"

#include <algorithm>
#include <bit>

namespace backstep {

SnapshotHistory::SnapshotHistory(std::size_t largest, HistoryBudget budget)
    : max_snapshot_size_(largest),
      max_count_(std::max(budget.ticks, HistoryBudget::least_ticks)),
      // One more than is to be kept, since up to one is lost to the gap at the block's end.
      block_size_(largest *
                  (1 + std::clamp(budget.bytes / largest, HistoryBudget::least_ticks, max_count_))),
      block_(std::make_unique_for_overwrite<std::uint8_t[]>(block_size_)),
      entries_(std::bit_ceil(max_count_)) {}

std::uint8_t* SnapshotHistory::prepare() {
  if (count_ == max_count_) --count_;
  while (count_ > 0) {
    const std::size_t oldest_offset = entries_[index_of(oldest())].offset;
    if (oldest_offset >= cursor_) {
      if (oldest_offset - cursor_ >= max_snapshot_size_) return &block_[cursor_];
      --count_;
      continue;
    }
    // Wrapping once the front has room for all that is kept, and for it to grow, keeps states that
    // are far below their capacity within few pages.
    const std::size_t wanted =
        cursor_ - oldest_offset + HistoryBudget::least_ticks * max_snapshot_size_;
    if (oldest_offset < wanted && cursor_ + max_snapshot_size_ <= block_size_)
      return &block_[cursor_];
    cursor_ = 0;
  }
  cursor_ = 0;
  return block_.get();
}

void SnapshotHistory::commit(Tick tick, std::size_t size) {
  entries_[index_of(tick)] = {cursor_, size};
  cursor_ += size;
  newest_ = tick;
  ++count_;
}

std::optional<Bytes> SnapshotHistory::find(Tick tick) const {
  if (tick > newest_ || tick < oldest()) return std::nullopt;
  const Entry& entry = entries_[index_of(tick)];
  return Bytes{&block_[entry.offset], entry.size};
}

}  // namespace backstep
