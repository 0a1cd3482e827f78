#pragma once

#include <memory>
#include <optional>

#include "room/membership/membership.hpp"

namespace backstep {

/// Where a room is in its life.
///
///     loading ─► waiting ──► playing ─► ended ─► waiting, for a rematch
///        └─────► resuming ─────┘
///
/// A match may also end before it plays. Any phase may lead to `closing` or `closed`.
enum class RoomPhase : std::uint8_t {
  loading,   ///< The game's data is being read, so there is no match yet.
  waiting,   ///< A new match waits for its players.
  resuming,  ///< A match from an earlier run of the server waits for its players.
  playing,   ///< The match's clock has started, though the game may hold it.
  ended,     ///< The match is over. The players may stay, and ask for another.
  closing,   ///< The room has been stopped, and is telling its clients how the match ended.
  closed,    ///< Every connection has been closed.
};

/// The authority over a succession of matches: it says when each is made, starts and ends, and
/// seals its ticks. It does no I/O and logs nothing; what happens goes to its observer.
class Room {
 public:
  /// Who opened the room. A backend's room waits for its players, and owes a result even if none
  /// of them comes.
  enum class Origin : std::uint8_t { client, backend };

  /// The plan's roster has been checked. `services` must outlive the room.
  Room(RoomServices& services, std::unique_ptr<RoomObserver> observer, Membership::Forget forget,
       MatchPlan plan, Origin origin, Instant now);
  Room(RoomServices& services, std::unique_ptr<RoomObserver> observer, Membership::Forget forget,
       ResumedMatch resumed, Instant now);
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;

  /// Null if the room takes no more connections, in which case the client has been told.
  Member* admit(const Admission& admission, ConnectionId id, Instant now);
  void receive(Member& member, const Address& from, MutableBytes datagram, Instant now);

  /// Does what is due. Hand over every datagram that has arrived first, so that no input is called
  /// late that was waiting in the socket.
  void advance(Instant now);
  [[nodiscard]] Instant deadline() const;

  /// A command from the server itself, which lands on the next tick.
  Expected<> send_command(Bytes payload);
  Expected<> kick(PlayerId player, Instant now);
  /// Ends the match for good. The room closes once the clients have had time to hear of it.
  void stop(Instant now);
  /// Leaves the match unfinished for another run of the server, which the clients go on calling.
  void suspend(Instant now);

  [[nodiscard]] RoomPhase phase() const { return phase_; }
  /// Whether it has closed and let go of every connection, and so can be destroyed.
  [[nodiscard]] bool done() const { return phase_ == RoomPhase::closed && membership_.empty(); }
  /// The newest match; null while the data loads.
  [[nodiscard]] const HostedMatch* match() const { return match_.get(); }
  [[nodiscard]] const Membership& membership() const { return membership_; }

 private:
  /// What the deadline means is for the phase to say: until when the room waits for the players
  /// whom it expects, or when a room that is closing closes.
  void enter(RoomPhase phase, Instant deadline = never);
  [[nodiscard]] bool takes_new_players() const;
  [[nodiscard]] bool has_live_match() const { return match_ && !match_->end(); }

  /// Brings the phase and the membership up to date, and returns when to do so again. It does not
  /// run on an ordinary tick.
  Instant review(Instant now);
  void open_match(Instant now);
  Expected<Match> make_match(MatchSetup& setup);
  void start_if_ready(Instant now);
  void close_if_deserted(Instant now);
  void finish(EndReason reason);
  void note_match_end();
  void close(const CloseReason& reason, Instant now);

  void seal(Instant now);
  void carry_out_kicks(Instant now);
  [[nodiscard]] Duration lead_in() const;

  RoomServices* services_;
  std::unique_ptr<RoomObserver> observer_;
  MatchPlan plan_;
  Origin origin_;
  std::optional<ResumedMatch> resumed_;  ///< While loading.
  Pending<Expected<GameData>> data_;
  std::shared_ptr<HostedMatch> match_;
  Membership membership_;

  RoomPhase phase_ = RoomPhase::loading;
  Instant phase_deadline_;
  Instant review_at_ = Instant::min();
  Instant serve_at_ = never;
};

}  // namespace backstep
