#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "room/member.hpp"
#include "room/seating.hpp"

namespace backstep {

/// The authority over a succession of matches: who sits where, and when a match starts and ends.
/// It does no I/O and logs nothing; what happens goes to its observer.
class Room {
 public:
  /// Who opened the room, which decides how long it waits while empty.
  enum class Origin : std::uint8_t { client, backend };

  /// Told of each connection that the room is done with.
  using Forget = std::function<void(ConnectionId)>;

  /// The plan's roster has been checked. `services` must outlive the room.
  Room(RoomServices& services, std::unique_ptr<RoomObserver> observer, Forget forget,
       MatchPlan plan, Origin origin, Instant now);
  Room(RoomServices& services, std::unique_ptr<RoomObserver> observer, Forget forget,
       ResumedMatch resumed, Instant now);
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;

  /// Null if the room has too many connections, in which case the client has been told.
  Member* admit(const Admission& admission, ConnectionId id, Instant now);
  void receive(Member& member, const Address& from, MutableBytes datagram, Instant now);

  /// Does what is due. Hand over every datagram that has arrived first, so that no input is called
  /// late that was waiting in the socket.
  void advance(Instant now);
  [[nodiscard]] Instant deadline() const;

  /// Whether nobody is here or expected, so the room can go.
  [[nodiscard]] bool done() const { return done_; }

  /// A command from the server itself, which lands on the next tick.
  Expected<> send_command(Bytes payload);
  Expected<> kick(PlayerId player, Instant now);
  /// Seats no new player, and starts no new match.
  void drain() { draining_ = true; }
  /// Ends the match for good. The room closes once the clients have had time to hear of it.
  void stop(Instant now);
  /// Leaves the match unfinished for another run of the server, which the clients go on calling.
  void suspend(Instant now);

  /// The newest match; null while the data loads.
  [[nodiscard]] const HostedMatch* match() const { return match_.get(); }
  [[nodiscard]] const Seating& seating() const { return seating_; }
  [[nodiscard]] const std::vector<std::unique_ptr<Member>>& members() const { return members_; }
  /// Whether a player is connected to a match under way, or anyone has yet to see one's end.
  [[nodiscard]] bool in_play() const;

 private:
  static Error room_closed() { return {ErrorCode::closed, "the server has closed the room"}; }

  // Matches: room.cpp.
  void load_data();
  void open_match(Instant now);
  Expected<Match> make_match(MatchSetup& setup);
  Instant start_if_ready(Instant now);
  [[nodiscard]] Duration lead_in() const;
  void seal(Instant now);
  void serve_all(Instant now);
  void hear_witnesses(Member& member, Instant now, bool last);
  void close_all(const Error& reason, Instant now);

  // Membership: room_membership.cpp.
  Instant review(Instant now);
  Expected<> place(Member& member, Instant now);
  Expected<> seat(Member& member, Instant now);
  Expected<> show(Member& member, Instant now);

  Expected<> replace_older(const Member& member, Instant now);
  void expel(PlayerId player, LeaveReason reason, const Error& message, Instant now);
  void part_with(Member& member, Instant now);
  void turn_away_latecomers(Instant now);
  Instant review_members(Instant now);

  RoomServices* services_;
  std::unique_ptr<RoomObserver> observer_;
  Forget forget_;
  MatchPlan plan_;
  std::optional<ResumedMatch> resumed_;  ///< Until its clock runs again.
  Instant expected_until_;               ///< Until then, the room waits for those it expects.
  bool awaits_result_;                   ///< A backend wants to hear of its match, even unplayed.

  std::optional<Pending<Expected<GameData>>> data_;
  std::shared_ptr<HostedMatch> match_;
  Seating seating_;
  std::vector<std::unique_ptr<Member>> members_;

  Instant review_at_ = Instant::min();
  Instant serve_at_ = never;
  Instant close_at_ = never;
  bool draining_ = false;
  bool closed_ = false;
  bool done_ = false;
};

}  // namespace backstep
