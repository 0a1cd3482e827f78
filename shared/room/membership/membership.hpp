#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "room/membership/member.hpp"
#include "room/membership/seating.hpp"

namespace backstep {

/// Who is in a room: it places each connection in a match, as a player or a spectator, and decides
/// what becomes of the seats when one ends. When matches begin and end is for the room to say.
class Membership {
 public:
  /// Told of each connection that the room is done with.
  using Forget = std::function<void(ConnectionId)>;

  struct Served {
    Instant next = never;            ///< When something will next be due.
    bool lost_a_connection = false;  ///< If so, it is time for a review().
  };

  /// `roster` has been checked. `services` and `observer` must outlive it.
  Membership(RoomServices& services, RoomObserver& observer, Forget forget,
             std::vector<RosterEntry> roster);

  Member& add(std::unique_ptr<Member> member) { return *members_.emplace_back(std::move(member)); }

  /// Makes `match` the one that newcomers enter, and lifts the bans. The players who already sit in
  /// it keep their seats until `forfeit_at`.
  void begin_match(std::shared_ptr<HostedMatch> match, Instant forfeit_at);
  /// Whether a player would take a seat in the match after the one that has ended.
  [[nodiscard]] bool wants_next_match() const;

  /// Places those who are waiting, frees the seats that are forfeit, and lets go of the connections
  /// that have closed. Returns when to do so again.
  Instant review(bool takes_new_players, Instant now);

  /// Sends each member what is due, and reports the desyncs whose evidence is complete.
  Served serve(Instant now);
  /// Starts to load what serve() needs first.
  void prefetch() const {
    if (!members_.empty()) members_.front()->prefetch();
  }

  Expected<> kick(PlayerId player, Instant now);
  /// Expels those who were promised seats, but had not joined when the game closed its joins.
  void turn_away_latecomers(Instant now);
  void close_all(const CloseReason& reason, Instant now);

  [[nodiscard]] const std::vector<std::unique_ptr<Member>>& members() const { return members_; }
  [[nodiscard]] const Seating& seating() const { return seating_; }
  [[nodiscard]] bool empty() const { return members_.empty(); }
  [[nodiscard]] bool full() const;
  /// How many seats of the newest match have a client that can play.
  [[nodiscard]] std::size_t ready_seats() const;
  /// Among the players.
  [[nodiscard]] Duration slowest_round_trip() const;
  /// Whether a player is connected to a match under way, or anyone has yet to see one's end.
  [[nodiscard]] bool in_play() const;

 private:
  Expected<> place(Member& member, bool takes_new_players, Instant now);
  Expected<> place_player(Member& member, bool takes_new_players, Instant now);
  Expected<> place_spectator(Member& member, Instant now);
  Expected<> replace_older_connections(const Member& member, Instant now);
  void release_seats(PlayerId player, LeaveReason reason);
  void remove(Member& member, Instant now);

  RoomServices* services_;
  RoomObserver* observer_;
  Forget forget_;
  std::shared_ptr<HostedMatch> match_;  ///< The newest; null until there is one.
  Seating seating_;
  std::vector<std::unique_ptr<Member>> members_;
};

}  // namespace backstep
