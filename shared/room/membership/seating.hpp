#pragma once

#include <deque>
#include <memory>
#include <vector>

#include <backstep/error.hpp>

#include "sim/match/match_setup.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

class HostedMatch;

/// Which player owns which seats of a room, from match to match and connection to connection.
class Seating {
 public:
  struct Holder {
    PlayerId player{};
    std::vector<Seat> seats;
    Instant forfeit_at = never;  ///< When the seats are lost, unless the player is back by then.
    /// Theirs until they ask for another, even once it has ended.
    std::shared_ptr<HostedMatch> match;
    std::uint64_t login = 0;  ///< The newest that has had the seats.
    Buffer profile;           ///< From that login, as is `trusted` unless the roster has any.
    Buffer trusted;
    bool has_played = false;  ///< In an earlier match of the room.
  };

  /// Refuses a roster that names a seat twice or one that the game lacks, or is past a limit.
  static Expected<> check_roster(const std::vector<RosterEntry>& roster, std::size_t seat_count);

  /// `roster` has been checked.
  Seating(std::size_t seat_count, std::vector<RosterEntry> roster);

  [[nodiscard]] const std::vector<Holder>& holders() const { return holders_; }
  [[nodiscard]] const std::vector<RosterEntry>& roster() const { return roster_; }
  /// How many seats have a holder.
  [[nodiscard]] std::size_t taken() const;
  [[nodiscard]] bool is_taken(Seat seat) const;
  Holder* find(PlayerId player);
  [[nodiscard]] const Holder* find(PlayerId player) const;
  /// What the roster vouches for about a seat's player.
  [[nodiscard]] Buffer trusted(Seat seat) const;

  /// The seats that a player who has none would get, or why there are none.
  [[nodiscard]] Expected<std::vector<Seat>> choose(PlayerId player, const Ticket& ticket) const;
  /// Gives the player those seats.
  Expected<Holder*> claim(PlayerId player, const Ticket& ticket);
  /// Gives back a seat that a resumed match says is theirs.
  Holder& restore(PlayerId player, Seat seat);
  void release(PlayerId player);

  void ban(PlayerId player);
  [[nodiscard]] bool is_banned(PlayerId player) const;
  [[nodiscard]] const std::deque<PlayerId>& bans() const { return banned_; }
  void lift_bans() { banned_.clear(); }

 private:
  std::size_t seat_count_;
  std::vector<RosterEntry> roster_;
  std::vector<Holder> holders_;
  std::deque<PlayerId> banned_;
};

}  // namespace backstep
