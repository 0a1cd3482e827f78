#include "tools/simulator/server_record.hpp"

#include <backstep/state_hash.hpp>

#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

class Recorder final : public RoomObserver {
 public:
  Recorder(ServerRecord& record, std::string room, std::unique_ptr<RoomObserver> next)
      : record_(&record), room_(std::move(room)), next_(std::move(next)) {}

  void on_event(RoomEvent event) override {
    if (const auto* started = std::get_if<room_event::MatchStarted>(&event)) {
      begin(*started);
    } else if (const auto* ended = std::get_if<room_event::MatchEnded>(&event);
               ended != nullptr && match_ != nullptr) {
      std::exchange(match_, nullptr)->ended = *ended;
    }
    if (const auto* opened = std::get_if<room_event::MatchOpened>(&event)) {
      record_->rooms[opened->room.setup.id] = opened->room;
    } else if (const auto* changed = std::get_if<room_event::RoomChanged>(&event)) {
      record_->rooms[changed->room.setup.id] = changed->room;
    }
    if (next_) next_->on_event(event);
    const bool is_kept_above = std::holds_alternative<room_event::MatchOpened>(event) ||
                               std::holds_alternative<room_event::RoomChanged>(event);
    if (!is_kept_above) record_->events.push_back(std::move(event));
  }

  void on_stepping(Bytes record) override {
    if (next_) next_->on_stepping(record);
  }

  [[nodiscard]] std::optional<Expected<>> stored() const override {
    return next_ ? next_->stored() : Expected<>{};
  }

  void on_sealed(const SealedTick& tick) override {
    match_->hashes.push_back(tick.hash);
    if (record_->keep_records) match_->records.emplace_back(tick.record.begin(), tick.record.end());
    if (next_) next_->on_sealed(tick);
  }

 private:
  void begin(const room_event::MatchStarted& started) {
    // A match that is resumed with nothing lost goes on in the same record.
    match_ = const_cast<MatchRecord*>(record_->find(started.setup.id, started.setup.epoch));
    if (match_ != nullptr) return;
    const SnapshotView first = *view_snapshot(started.snapshot);
    match_ = &record_->matches.emplace_back(
        MatchRecord{room_, started.setup, started.snapshot, first.tick, {state_hash(first.state)}});
  }

  ServerRecord* record_;
  std::string room_;
  std::unique_ptr<RoomObserver> next_;
  MatchRecord* match_ = nullptr;
};

}  // namespace

const MatchRecord* ServerRecord::find(MatchId match, std::uint32_t epoch) const {
  for (const MatchRecord& record : matches) {
    if (record.setup.id == match && record.setup.epoch == epoch) return &record;
  }
  return nullptr;
}

Expected<message::Outcome> ServerRecord::find_outcome(const OutcomeQuery& query) const {
  for (std::size_t i = events.size(); i-- > 0;) {
    const auto* const ended = std::get_if<room_event::MatchEnded>(&events[i]);
    if (ended == nullptr || rooms.at(ended->match).id != query.room_id) continue;
    if (!query.match || query.match == ended->match)
      return message::Outcome{ended->match, ended->end};
  }
  return unknown_match();
}

std::unique_ptr<RoomObserver> ServerRecord::observe(const std::string& room,
                                                    std::unique_ptr<RoomObserver> next) {
  return std::make_unique<Recorder>(*this, room, std::move(next));
}

}  // namespace backstep
