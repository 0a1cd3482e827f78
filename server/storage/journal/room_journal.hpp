#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "server/storage/journal/journal.hpp"

namespace backstep {

/// Puts what happens in one room into the journal. When the ring is full it skips ticks, and goes
/// on from a snapshot.
class RoomJournal final : public RoomObserver {
 public:
  /// `journal` must outlive it. `worker` is the number of the room's ring buffer.
  RoomJournal(Journal& journal, std::size_t worker, std::string room, std::uint32_t tick_rate)
      : journal_(&journal),
        buffer_(journal.buffer(worker)),
        room_(std::move(room)),
        snapshots_(tick_rate, {}) {}

  void on_event(RoomEvent event) override;
  void on_stepping(MatchId match) override { buffer_.set_running(match); }
  void on_sealed(const SealedTick& tick) override;
  [[nodiscard]] std::optional<Expected<>> stored() const override;

  /// As on_event(), and then calls `stored` on the journal's thread.
  void end(const room_event::MatchEnded& ended, std::function<void()> stored);

  /// Whether ticks are being skipped.
  [[nodiscard]] bool in_gap() const { return in_gap_; }

 private:
  struct Receipt {
    Expected<> outcome;
    std::atomic<bool> is_in = false;
  };

  Journal::Stored await_receipt(std::function<void()> then = {});
  bool push_snapshot(const SealedTick& tick);

  Journal* journal_;
  RingBuffer buffer_;
  std::string room_;
  MatchId match_{};
  SnapshotSchedule snapshots_;
  bool in_gap_ = false;
  std::shared_ptr<Receipt> receipt_;
};

}  // namespace backstep
