#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "room/membership/member.hpp"
#include "room/membership/message_relay.hpp"
#include "room/membership/presence.hpp"
#include "room/membership/seating.hpp"

namespace backstep {

/// Who is in a room: it places each connection in a match, as a player or a spectator, and decides
/// what becomes of the seats when one ends. When matches begin and end is for the room to say.
class Membership {
 public:
  /// Told of each connection that the room is done with.
  using Forget = std::function<void(ConnectionId)>;

  /// What the room allows just now.
  struct Policy {
    bool has_rematch = false;
    std::optional<Error> refusal;  ///< For whoever wants a new seat, or the next match.
  };

  struct Served {
    Instant next = never;  ///< When something will next be due.
    bool needs_review = false;
  };

  /// `roster` has been checked. `services` and `observer` must outlive it.
  Membership(RoomServices& services, RoomObserver& observer, Forget forget, RoomId room,
             std::vector<RosterEntry> roster);

  /// Whether a client has only come to learn how a match ended that is no longer its to see here.
  [[nodiscard]] bool is_too_late(PlayerId player, const Ticket& ticket, const Redial& redial,
                                 bool has_rematch) const;
  /// Null if there are too many connections, in which case the client has been told.
  Member* admit(const Admission& admission, ConnectionId id, Instant now);

  /// Makes `match` the one that newcomers enter, and lifts the bans.
  void begin_match(std::shared_ptr<HostedMatch> match);
  /// Gives the players of a recovered match their seats back, until `forfeit_at`.
  void restore(const RoomRecord& record, Instant forfeit_at);
  /// Call it before anyone is admitted, which may be long before the match is ready.
  void restore_logins(const RoomRecord& record);
  /// Fills in its part of a record.
  void save(RoomRecord& record) const;
  /// Whether that part has changed since the last call.
  bool take_changed() { return std::exchange(changed_, false); }

  /// Whether anyone has said hello, with the right game.
  [[nodiscard]] bool has_applicant() const;
  /// Sends away those who are in favour of a rematch.
  void refuse_rematch(const Error& why, Instant now);

  /// Places those who are waiting, frees the seats that are forfeit, and lets go of the connections
  /// that have closed. Returns when to do so again.
  Instant review(const Policy& policy, Instant now);
  /// Then tells the members who is there, and what has been said. Returns when to do so again.
  Instant inform(Instant now);
  Expected<> take_from_backend(message::Mail mail, Instant now) {
    return messages_.take_from_backend(std::move(mail), now);
  }

  /// Sends each member what is due, and reports the desyncs whose evidence is complete.
  Served serve(Instant now);
  /// Starts to load what serve() needs first.
  void prefetch() const {
    if (!members_.empty()) members_.front()->prefetch();
  }

  Expected<> kick(PlayerId player, Instant now);
  /// Expels those who were promised seats, but had not joined when the game closed its joins.
  void turn_away_latecomers(Instant now);
  /// Whoever has yet to learn how their match ended is asked to dial again, and will be told then.
  void close_all(const CloseReason& reason, Instant now);
  /// Every client is told of these, at the next review().
  void set_fallbacks(std::vector<ServerAddresses> servers) { fallbacks_ = std::move(servers); }
  /// As Member's, for all of them.
  bool prepare_move(const ServerAddresses& server, Instant now);
  void finish_move(const ServerAddresses& server, Instant now);
  /// Drops every connection, and tells nobody.
  void forget_all();

  [[nodiscard]] const std::vector<std::unique_ptr<Member>>& members() const { return members_; }
  [[nodiscard]] const Seating& seating() const { return seating_; }
  [[nodiscard]] bool empty() const { return members_.empty(); }
  /// How many seats have been taken in the newest match.
  [[nodiscard]] std::size_t entered_seats() const;
  /// How many seats of the newest match have a client that can play.
  [[nodiscard]] std::size_t ready_seats() const;
  /// Among the players.
  [[nodiscard]] Duration slowest_round_trip() const;
  /// Whether a player is connected to a match under way, or anyone has yet to see one's end.
  [[nodiscard]] bool in_play() const;

 private:
  void limit_unplaced_connections(PlayerId player, Instant now);
  void mark_present_seats();
  [[nodiscard]] Buffer trusted_for(Seat seat, const Member& member) const;
  Expected<> place(Member& member, const Policy& policy, Instant now);
  Expected<> place_player(Member& member, const Policy& policy, Instant now);
  Expected<> place_spectator(Member& member, Instant now);
  Expected<> replace_older_connections(const Member& member, Instant now);
  void welcome(Member& member, std::shared_ptr<HostedMatch> match, std::vector<Seat> seats,
               bool seats_kept, Instant now);
  void report_end_of(const Member& member);
  void release_seats(PlayerId player, LeaveReason reason);
  void remove(Member& member, Instant now);

  RoomServices* services_;
  RoomObserver* observer_;
  Forget forget_;
  RoomId room_;
  std::uint64_t last_login_ = 0;
  std::uint64_t inherited_logins_ = 0;  ///< Those up to here are from an earlier run of the room.
  bool changed_ = false;
  std::shared_ptr<HostedMatch> match_;  ///< The newest; null until there is one.
  Seating seating_;
  std::vector<ServerAddresses> fallbacks_;
  RoundTripTable round_trips_;
  std::vector<std::unique_ptr<Member>> members_;
  Presence presence_;
  MessageRelay messages_;
};

}  // namespace backstep
