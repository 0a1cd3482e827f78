#pragma once

#include "server/storage/journal/journal.hpp"
#include "server/storage/journal/tick_writer.hpp"

namespace backstep::testing {

/// Does for one room what its worker and the supervisor do between them.
class RoomJournal : public RoomObserver {
 public:
  RoomJournal(const Journal& journal, RoomRecorder& recorder, const RingFile& ring,
              std::string room, GameRef game)
      : journal_(&journal),
        recorder_(&recorder),
        ticks_(ring.buffer(), game->identity.tick_rate),
        room_(std::move(room)),
        game_(std::move(game)) {}

  void on_event(RoomEvent event) override {
    ticks_.on_event(event);
    const bool is_opening = std::holds_alternative<room_event::MatchOpened>(event);
    if (!is_opening && !std::holds_alternative<room_event::MatchEnded>(event)) {
      return recorder_->record(room_, game_, std::move(event));
    }
    receipt_ = std::make_shared<std::optional<Expected<>>>();
    if (const Expected<> storable = journal_->check_storage(); is_opening && !storable) {
      *receipt_ = storable;
      return;
    }
    recorder_->record(room_, game_, std::move(event),
                      [receipt = receipt_](Expected<> outcome) { *receipt = std::move(outcome); });
  }

  void on_sealed(const SealedTick& tick) override { ticks_.on_sealed(tick); }

  [[nodiscard]] std::optional<Expected<>> stored() const override {
    if (*receipt_) ticks_.close_gap();
    return *receipt_;
  }

 private:
  const Journal* journal_;
  RoomRecorder* recorder_;
  mutable TickWriter ticks_;
  std::string room_;
  GameRef game_;
  std::shared_ptr<std::optional<Expected<>>> receipt_;
};

}  // namespace backstep::testing
