#include "room/membership/presence_feed.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// Changes that come closer together than this part of the delay are told as one, which bounds the
/// lists that wait.
constexpr int samples_per_delay = 32;

message::Presence difference(const std::vector<RoomMember>& before,
                             const std::vector<RoomMember>& after) {
  message::Presence change;
  for (const RoomMember& member : after) {
    if (std::ranges::count(before, member) == 0) change.changed.push_back(member);
  }
  for (const RoomMember& member : before) {
    if (std::ranges::count(after, member.player, &RoomMember::player) == 0)
      change.gone.push_back(member.player);
  }
  return change;
}

}  // namespace

void PresenceFeed::take_sample(const std::vector<RoomMember>& members, Instant now) {
  if (members == (waiting_.empty() ? told_ : waiting_.back().members)) return;
  const Instant earliest = now + delay_;
  if (!waiting_.empty() && waiting_.back().due >= earliest) {
    waiting_.back().members = members;
  } else {
    waiting_.push_back({earliest + delay_ / samples_per_delay, members});
  }
}

PresenceFeed::Encoded PresenceFeed::update(const std::vector<RoomMember>& members,
                                           std::uint32_t spectators, Instant now) {
  take_sample(members, now);
  const auto later = std::ranges::upper_bound(waiting_, now, {}, &Sample::due);
  if (later == waiting_.begin() && spectators == spectators_) return nullptr;

  message::Presence change;
  if (later != waiting_.begin()) {
    std::vector<RoomMember>& newest = std::prev(later)->members;
    change = difference(told_, newest);
    told_ = std::move(newest);
    waiting_.erase(waiting_.begin(), later);
  }
  change.spectators = spectators_ = spectators;
  return std::make_shared<const Buffer>(encode(std::move(change)));
}

Instant PresenceFeed::deadline() const { return waiting_.empty() ? never : waiting_.front().due; }

PresenceFeed::Encoded PresenceFeed::whole() const {
  return std::make_shared<const Buffer>(
      encode(message::Presence{.is_whole = true, .changed = told_, .spectators = spectators_}));
}

}  // namespace backstep
