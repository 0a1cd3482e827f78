#pragma once

#include <memory>
#include <optional>
#include <span>

#include "room/membership/member.hpp"
#include "room/membership/presence_feed.hpp"
#include "room/membership/seating.hpp"

namespace backstep {

/// Tells a room's clients who is there.
class Presence {
 public:
  using Members = std::span<const std::unique_ptr<Member>>;

  explicit Presence(Duration spectator_delay);

  /// Call it whenever anything may have changed. `match` is the room's newest. Returns when to call
  /// it again.
  Instant update(Members members, const Seating& seating, const HostedMatch& match, Instant now);

 private:
  PresenceFeed live_;
  std::optional<PresenceFeed> delayed_;
  Instant next_update_at_ = Instant::min();
};

}  // namespace backstep
