#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <backstep/types.hpp>

namespace backstep {

/// How much of a match's past to keep. The three newest snapshots stay whatever the budget.
struct HistoryBudget {
  static constexpr std::size_t least_ticks = 3;

  std::size_t ticks = least_ticks;
  std::size_t bytes = 0;
};

/// The snapshots of the latest ticks, packed into one block that is allocated once. A snapshot is
/// serialized straight into it, so keeping the past costs no copy.
class SnapshotHistory {
 public:
  SnapshotHistory(std::size_t largest, HistoryBudget budget);

  /// Room for the largest snapshot, made by forgetting the oldest ones.
  std::uint8_t* prepare();
  /// Keeps what was written there as the snapshot of `tick`, which follows the newest.
  void commit(Tick tick, std::size_t size);
  /// Forgets everything. The bytes stay as they are until something is written over them.
  void clear() { count_ = 0; }

  /// The size of the block.
  [[nodiscard]] std::size_t capacity() const { return block_size_; }
  [[nodiscard]] Tick oldest() const { return newest_ - static_cast<std::int64_t>(count_) + 1; }
  [[nodiscard]] std::optional<Bytes> find(Tick tick) const;

 private:
  struct Entry {
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  [[nodiscard]] std::size_t index_of(Tick tick) const {
    return static_cast<std::size_t>(tick.number) & (entries_.size() - 1);
  }

  std::size_t max_snapshot_size_;
  std::size_t max_count_;
  std::size_t block_size_;
  std::unique_ptr<std::uint8_t[]> block_;
  std::vector<Entry> entries_;
  Tick newest_;
  std::size_t count_ = 0;
  std::size_t cursor_ = 0;
};

}  // namespace backstep
