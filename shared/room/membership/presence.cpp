#include "room/membership/presence.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// Changes that come closer together are told as one, unless a newcomer is waiting for the list.
constexpr Duration update_interval = std::chrono::milliseconds{50};

std::vector<RoomMember> list_members(Presence::Members members, const Seating& seating,
                                     const HostedMatch& match) {
  std::vector<RoomMember> list;
  list.reserve(seating.holders().size());
  for (const Seating::Holder& holder : seating.holders())
    list.push_back({holder.player, holder.seats, holder.profile, holder.trusted});
  for (const auto& member : members) {
    const auto listed = std::ranges::find(list, member->player(), &RoomMember::player);
    if (member->seats().empty() || listed == list.end()) continue;
    listed->connected = member->is_present();
    listed->loaded = member->is_present() && member->ready() && member->match() == &match;
    listed->wants_rematch = member->wants_next_match();
  }
  // Those whom the roster expects are listed until the match has gone on without them.
  if (match.started() || match.end()) return list;
  for (const RosterEntry& entry : seating.roster()) {
    if (std::ranges::count(list, entry.player, &RoomMember::player) > 0) continue;
    std::vector<Seat> seats = *seating.choose(entry.player, {});
    list.push_back({entry.player, seats, {}, seating.trusted(seats.front())});
  }
  return list;
}

}  // namespace

Presence::Presence(Duration spectator_delay) : live_({}) {
  if (spectator_delay > Duration{}) delayed_.emplace(spectator_delay);
}

Instant Presence::update(Members members, const Seating& seating, const HostedMatch& match,
                         Instant now) {
  const bool has_newcomer = std::ranges::any_of(
      members, [](const auto& member) { return member->is_in_room() && !member->has_presence(); });
  if (now < next_update_at_ && !has_newcomer) return next_update_at_;
  next_update_at_ = now + update_interval;

  const std::vector<RoomMember> list = list_members(members, seating, match);
  const auto spectators =
      static_cast<std::uint32_t>(std::ranges::count_if(members, [](const auto& member) {
        return member->audience() == Audience::spectator && member->match() != nullptr;
      }));
  const PresenceFeed::Encoded live_change = live_.update(list, spectators, now);
  const PresenceFeed::Encoded delayed_change =
      delayed_ ? delayed_->update(list, spectators, now) : nullptr;
  for (const auto& member : members) {
    if (!member->is_in_room()) continue;
    const PresenceFeed& feed = member->is_delayed() ? *delayed_ : live_;
    const PresenceFeed::Encoded& change = member->is_delayed() ? delayed_change : live_change;
    if (!member->has_presence()) {
      member->post_presence(feed.whole(), now);
    } else if (change) {
      member->post_presence(change, now);
    }
  }
  return delayed_ ? delayed_->deadline() : never;
}

}  // namespace backstep
