#pragma once

#include "room/membership/membership.hpp"

namespace backstep {

/// Decides whether a room whose match has ended goes on to another.
class RematchVote {
 public:
  enum class Outcome : std::uint8_t { open, passed, failed };

  /// Those in favour wait for the undecided for `timeout`.
  explicit RematchVote(Duration timeout) : timeout_(timeout) {}

  /// How many seats a member asks for in the next match: a player who has voted, or a newcomer.
  static std::size_t seats_wanted_by(const Member& member, const Seating& seating);

  /// `quorum` is how many seats a match needs. Once the vote is not open, the next begins afresh.
  Outcome count(const Membership& membership, std::size_t quorum, Instant now);
  /// When to count again, even if nothing changes.
  [[nodiscard]] Instant deadline() const { return deadline_; }

 private:
  Duration timeout_;
  Instant deadline_ = never;
};

}  // namespace backstep
