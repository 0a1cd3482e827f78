#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "room/host/late_arrivals.hpp"

namespace backstep {

/// What a simulated server did in one epoch of a match: the truth that clients are held to.
struct MatchRecord {
  std::string room;
  MatchSetup setup;
  Buffer first_snapshot;
  Tick first_tick;
  std::vector<std::uint64_t> hashes;  ///< From `first_tick` on.
  std::vector<Buffer> records;        ///< Of the ticks after it, if they are being kept.
  std::optional<room_event::MatchEnded> ended;

  [[nodiscard]] Tick last_tick() const { return first_tick + std::ssize(hashes) - 1; }
  [[nodiscard]] std::optional<std::uint64_t> hash_at(Tick tick) const {
    if (tick < first_tick || tick > last_tick()) return std::nullopt;
    return hashes[static_cast<std::size_t>(tick - first_tick)];
  }
};

/// All that a simulated server's rooms have told their observers.
struct ServerRecord {
  bool keep_records = true;
  std::deque<MatchRecord> matches;
  std::vector<RoomEvent> events;        ///< But for those that only bring a room's record.
  std::map<MatchId, RoomRecord> rooms;  ///< The newest record of each match's room.

  /// Null if the match has not started.
  [[nodiscard]] const MatchRecord* find(MatchId match, std::uint32_t epoch) const;

  [[nodiscard]] Expected<message::Outcome> find_outcome(const OutcomeQuery& query) const;

  template <class Event>
  [[nodiscard]] std::vector<Event> events_of() const {
    std::vector<Event> found;
    for (const RoomEvent& event : events) {
      if (const auto* one = std::get_if<Event>(&event)) found.push_back(*one);
    }
    return found;
  }

  /// An observer that writes here, and passes everything on to `next` unless that is null.
  std::unique_ptr<RoomObserver> observe(const std::string& room,
                                        std::unique_ptr<RoomObserver> next);
};

}  // namespace backstep
