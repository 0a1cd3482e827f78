#include "room/host/checkpoint.hpp"

#include <algorithm>

#include "sim/match/timeline.hpp"

namespace backstep {

void enlist(std::vector<Participant>& participants, const Participant& participant) {
  const bool is_listed = std::ranges::any_of(participants, [&](const Participant& other) {
    return other.player == participant.player && other.seat == participant.seat;
  });
  if (!is_listed && participants.size() < Participant::max_count)
    participants.push_back(participant);
}

Tick Checkpoint::first_tick() const { return view_snapshot(snapshot)->tick; }

}  // namespace backstep
