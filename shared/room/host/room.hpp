#pragma once

#include <memory>
#include <optional>

#include "room/host/match_factory.hpp"
#include "room/host/room_action.hpp"
#include "room/host/room_phase.hpp"
#include "room/membership/membership.hpp"
#include "room/membership/rematch_vote.hpp"

namespace backstep {

/// What the clients of a room are told that has failed to open a match.
inline Error could_not_start(const Error& why) {
  return {why.code, "the server could not start the match: " + why.message};
}

/// The authority over a succession of matches: it says when each is made, starts and ends, and
/// seals its ticks. It does no I/O and logs nothing; what happens goes to its observer.
///
/// It tells nobody of a match, or of a match's end, until the observer has stored that. So whatever
/// becomes of the server, each match that anyone knows of has one result, and nobody knows another.
class Room {
 public:
  /// Who opened the room. A backend's room waits for its players, even while it is empty.
  enum class Origin : std::uint8_t { client, backend };

  /// What a room is given by its host. `services` must outlive the room.
  struct Parts {
    RoomServices& services;
    std::unique_ptr<RoomObserver> observer;
    Membership::Forget forget;
  };

  /// The plan has a room id, and its roster has been checked.
  Room(Parts parts, std::string name, MatchPlan plan, Origin origin, Instant now);
  Room(Parts parts, Checkpoint checkpoint, Instant now);
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;

  /// Whether a client has only come to learn how a match ended that is no longer its to see here.
  [[nodiscard]] bool is_too_late(const Admission& admission) const;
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
  /// Whichever of those three it is, or a room message.
  Expected<> act(const RoomAction& action, Instant now);
  /// Leaves a match under way for another run of the server, which the clients go on calling.
  void suspend(Instant now);
  /// Lets go of every connection without a word, for the room to go on elsewhere from its
  /// checkpoint.
  void leave(Instant now);

  /// The servers that its clients are to try if this one falls silent.
  void set_fallbacks(std::vector<ServerAddresses> servers, Instant now);
  /// Has the clients connect to a server that stands by, and then reports that it has Departed. It
  /// does nothing unless a match is under way until then.
  void depart(ServerAddresses server, Instant now);
  /// Gives a room that has a provisional checkpoint the final one.
  void take_over(Checkpoint checkpoint, Instant now);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] RoomId id() const { return plan_.room_id; }
  [[nodiscard]] Origin origin() const { return origin_; }
  [[nodiscard]] RoomPhase phase() const { return phase_; }
  /// A room that is on its way out leaves its name to the next.
  [[nodiscard]] bool holds_its_name() const;
  /// Whether it has closed and let go of every connection, and so can be destroyed.
  [[nodiscard]] bool done() const { return phase_ == RoomPhase::closed && membership_.empty(); }
  /// The newest match that has been announced; null until there is one.
  [[nodiscard]] const HostedMatch* match() const { return match_.get(); }
  [[nodiscard]] const Membership& membership() const { return membership_; }

 private:
  struct Departure {
    ServerAddresses server;
    Instant latest;
  };

  /// `data_wanted` is the fingerprint of the data that a match has been played with, if one has.
  Room(Parts parts, std::string name, MatchPlan plan, Origin origin,
       const std::shared_ptr<Checkpoint>& checkpoint, Instant now);
  Room(Parts parts, const std::shared_ptr<Checkpoint>& checkpoint, Instant now);

  void enter(RoomPhase phase, Instant deadline = never);
  [[nodiscard]] RoomRecord record_of(const HostedMatch& match, Instant now) const;
  void save_changes(Instant now);

  void seal(Instant now);
  void carry_out_kicks(Instant now);
  [[nodiscard]] Duration lead_in() const;

  /// Brings the phase and the membership up to date, and returns when to do so again. It does not
  /// run on an ordinary tick.
  Instant review(Instant now);
  [[nodiscard]] Membership::Policy policy() const;
  void finish_loading(Instant now);
  void resume_match(const MadeMatch& made, Instant now);
  void make_match(Instant now);
  void store_match(Instant now);
  void announce_match(Instant now);
  /// How many seats a new match needs.
  [[nodiscard]] std::size_t quorum() const;
  void start_if_ready(Instant now);
  Instant count_votes(Instant now);
  Instant depart_if_ready(Instant now);
  void close_if_deserted(Instant now);
  void finish(EndReason reason);
  void note_match_end(Instant now);
  void announce_end(Instant now);
  void fail(const Error& error, Instant now);
  void close(const CloseReason& reason, Instant now);

  RoomServices* services_;
  std::unique_ptr<RoomObserver> observer_;
  std::string name_;
  MatchPlan plan_;
  Origin origin_;
  Pending<Expected<GameData>> data_;
  std::optional<Pending<MadeMatch>> making_;
  std::shared_ptr<Checkpoint> checkpoint_;    ///< While a recovered room is loading.
  std::shared_ptr<HostedMatch> unannounced_;  ///< While it is being stored.
  std::shared_ptr<HostedMatch> provisional_;  ///< While it stands by.
  std::shared_ptr<HostedMatch> match_;
  Membership membership_;
  RematchVote vote_;

  RoomPhase phase_ = RoomPhase::loading;
  Instant phase_deadline_;
  bool stop_requested_ = false;
  bool is_rematch_ = false;
  std::unique_ptr<Departure> departure_;
  Instant review_at_ = Instant::min();
  Instant serve_at_ = never;
  Instant save_at_ = never;
};

}  // namespace backstep
