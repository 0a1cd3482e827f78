#pragma once

#include <memory>
#include <vector>

#include "protocol/messages.hpp"

namespace backstep {

/// Turns a room's list of members, as it changes, into Presence messages for one audience.
class PresenceFeed {
 public:
  using Encoded = std::shared_ptr<const Buffer>;

  /// The audience learns of each change no sooner than `delay` after it.
  explicit PresenceFeed(Duration delay) : delay_(delay) {}

  /// Takes the list as it is now. Returns what those who are up to date are to be told, if
  /// anything.
  Encoded update(const std::vector<RoomMember>& members, std::uint32_t spectators, Instant now);
  /// When update() next has something to do, if the list does not change.
  [[nodiscard]] Instant deadline() const;

  /// What brings a newcomer up to date.
  [[nodiscard]] Encoded whole() const;

 private:
  struct Sample {
    Instant due;
    std::vector<RoomMember> members;
  };

  void take_sample(const std::vector<RoomMember>& members, Instant now);

  Duration delay_;
  std::vector<Sample> waiting_;  ///< Oldest first.
  std::vector<RoomMember> told_;
  std::uint32_t spectators_ = 0;
};

}  // namespace backstep
