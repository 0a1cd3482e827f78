#include "client-sdk/core/room/member_list.hpp"

#include <algorithm>
#include <utility>

namespace backstep {

void MemberList::apply(message::Presence change) {
  std::erase_if(newest_, [&change](const RoomMember& member) {
    return change.is_whole || std::ranges::count(change.gone, member.player) > 0 ||
           std::ranges::count(change.changed, member.player, &RoomMember::player) > 0;
  });
  for (RoomMember& member : change.changed) {
    if (newest_.size() < BACKSTEP_MAX_PLAYERS) newest_.push_back(std::move(member));
  }
  std::ranges::sort(newest_, {}, &RoomMember::seats);
  spectators_ = change.spectators;
  has_changed_ = true;
}

void MemberList::note(SeatRoundTrip round_trip) {
  std::uint16_t& known = round_trips_[round_trip.seat.index];
  has_new_round_trip_ |= std::exchange(known, round_trip.units) != round_trip.units;
}

void MemberList::publish(std::optional<PlayerId> cut_off) {
  has_changed_ |= std::exchange(cut_off_, cut_off) != cut_off;
  if (!has_changed_ && !has_new_round_trip_) return;
  if (has_changed_) published_ = newest_;
  has_changed_ = has_new_round_trip_ = false;
  published_spectators_ = spectators_;
  for (RoomMember& member : published_) {
    if (member.player == cut_off) member.connected = member.loaded = false;
    const std::uint16_t units = member.connected ? round_trips_[member.seats.front().index] : 0;
    member.round_trip = units * SeatRoundTrip::unit;
  }
}

}  // namespace backstep
