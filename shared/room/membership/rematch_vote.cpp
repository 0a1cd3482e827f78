#include "room/membership/rematch_vote.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// In seats.
struct Tally {
  std::size_t in_favour = 0;
  std::size_t undecided = 0;  ///< Those who have fallen silent too, however they had voted.
  std::size_t newcomers = 0;  ///< Among those in favour.
};

Tally tally_of(const Membership& membership) {
  Tally tally;
  std::vector<PlayerId> newcomers;  // Each may have several connections.
  for (const auto& member : membership.members()) {
    const std::size_t wanted = RematchVote::seats_wanted_by(*member, membership.seating());
    const bool is_in_favour = wanted > 0 && member->is_present();
    if (member->match() != nullptr) {
      (is_in_favour ? tally.in_favour : tally.undecided) += member->seats().size();
    } else if (is_in_favour && std::ranges::count(newcomers, member->player()) == 0) {
      newcomers.push_back(member->player());
      tally.in_favour += wanted;
      tally.newcomers += wanted;
    }
  }
  return tally;
}

}  // namespace

std::size_t RematchVote::seats_wanted_by(const Member& member, const Seating& seating) {
  if (member.closed() || member.hello() == nullptr || member.audience() == Audience::spectator)
    return 0;
  if (member.match() != nullptr) return member.wants_next_match() ? member.seats().size() : 0;
  const PlayerId player = member.player();
  if (member.redial() || member.token_expired() || seating.find(player) != nullptr ||
      seating.is_banned(player))
    return 0;
  const Expected<std::vector<Seat>> seats = seating.choose(player, member.ticket());
  return seats ? seats->size() : 0;
}

RematchVote::Outcome RematchVote::count(const Membership& membership, std::size_t quorum,
                                        Instant now) {
  const Tally tally = tally_of(membership);
  const Instant deadline = std::min(std::exchange(deadline_, never), now + timeout_);
  if (tally.in_favour == 0) return Outcome::open;

  const Seating& seating = membership.seating();
  const bool has_waited = tally.undecided == 0 || now >= deadline;
  if (seating.roster().empty()) {
    // Anyone may fill such a room up, and one who drops in is not kept waiting.
    if (has_waited || tally.newcomers > 0) return Outcome::passed;
  } else {
    if (has_waited && tally.in_favour >= quorum) return Outcome::passed;
    if (now >= deadline || seating.taken() + tally.newcomers < quorum) return Outcome::failed;
  }
  deadline_ = deadline;
  return Outcome::open;
}

}  // namespace backstep
