#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <backstep/match_end.hpp>
#include <backstep/members.hpp>

#include "sim/game/data_files.hpp"
#include "sim/game/game_identity.hpp"
#include "sim/match/match_setup.hpp"
#include "transport/handshake/admission.hpp"

// What rooms and clients tell each other reliably. docs/wire.md says when.

namespace backstep {

/// Rises with any change to these messages or to the tick packets.
inline constexpr std::uint32_t protocol_version = 3;

/// A position in a match's stream of sealed ticks, in bytes.
using StreamOffset = std::int64_t;

/// What a seat's commands that have not landed may add up to, with `command_overhead` for each.
inline constexpr std::size_t max_waiting_command_bytes = 64 << 10;

/// What a client's room messages may cost that the room has yet to acknowledge.
inline constexpr std::size_t max_waiting_message_cost = 32 << 10;

/// Of the servers that a client is told to try when its own falls silent.
inline constexpr std::size_t max_fallbacks = 3;

/// What a client says of its game in its handshake.
GameTag tag_of(const GameIdentity& game);

/// What a client closes with when its match ends as `game_failed`.
inline Error game_failed_on_server() {
  return {ErrorCode::game_failed, "the game failed on the server; its log says how"};
}

namespace message {

/// Where a returning client has got to, so that it may go on without a snapshot.
struct Progress {
  MatchId match{};
  std::uint32_t epoch = 0;
  Tick tick;
  std::uint64_t digest = 0;
  StreamOffset stream_offset = 0;  ///< Where that tick ends, in the stream as the client has it.
};

/// A client's first message on a connection.
struct Hello {
  std::uint32_t protocol = protocol_version;
  GameIdentity game;
  Buffer profile;
  std::optional<Progress> progress;
  /// The client still plays on the server that the room is leaving, and wants a Handover in place
  /// of a Welcome.
  bool standby = false;
};

/// The client has the data, a state and the time, and can play.
struct Ready {
  std::uint32_t generation = 0;
};

struct Command {
  std::uint32_t generation = 0;
  Seat seat;
  std::uint32_t sequence = 0;  ///< How many of the seat's commands come before this one.
  Tick tick;                   ///< The earliest on which it may land.
  Buffer payload;
};

/// The client found that its digest differed.
struct DesyncReport {
  static constexpr std::size_t max_digests = 4;

  Tick first_tick;
  std::vector<std::uint64_t> digests;  ///< As it first computed them, from `first_tick` on.
  bool reproducible = false;           ///< It differed again after resimulating.
  std::uint32_t repeats = 0;           ///< Mismatches since the last report that were not reported.
};

/// The state that a StateRequest asked for.
struct StateUpload {
  Buffer compressed;
};

/// The client is done with a match that has ended, and votes for the room's next.
struct Rematch {};

/// The answer to a Move, once the other server has the client's Hello.
struct StandingBy {};

struct SeatGrant {
  Seat seat;
  std::uint32_t commands_landed = 0;
};

/// Starts or restarts a client's stream of ticks.
struct Welcome {
  std::uint32_t generation = 0;  ///< Counts Welcomes, so that what predates one can be told.
  MatchId match{};
  std::uint32_t epoch = 0;
  std::string options;
  std::uint64_t data_fingerprint = 0;
  PlayerId player{};             ///< The token hides it from its own holder.
  std::vector<SeatGrant> seats;  ///< None for a spectator.
  bool seats_kept = false;       ///< The player had these seats already.
  StreamOffset stream_offset = 0;
  bool snapshot_follows = false;  ///< Otherwise the stream goes on from the Hello's progress.
  RoomId room{};  ///< With `match` and `login`, what the client's redials are to name.
  std::uint64_t login = 0;
  DataFiles data_files;  ///< What the match's data was made of, for naming a file that differs.
  RoomPass pass{};
};

struct Snapshot {
  MatchId match{};
  std::uint32_t epoch = 0;
  StreamOffset stream_offset = 0;  ///< Of the tick after the snapshot's.
  Buffer compressed;
};

/// Whether the clock runs, and if so, when one tick is due. The client's inputs begin afresh from
/// that tick, since any that it had sampled further ahead belong to a time that never came.
struct Schedule {
  bool running = false;
  Tick tick;
  Duration time{};  ///< Since the server made this connection.
};

/// The answer to each DesyncReport.
struct StateRequest {
  std::optional<Tick> tick;  ///< Nothing if the server wants no state.
};

/// All that a client is told when it comes too late to see its match end.
struct Outcome {
  MatchId match{};
  MatchEnd end;
};

/// The room is about to go there. The client connects to it too, and sends its inputs to both.
struct Move {
  ServerAddresses server;
};

/// The room goes on here. It stands for the connection's first Welcome and first Schedule, but the
/// client's stream, inputs and predictions go on unbroken.
struct Handover {
  Schedule schedule;
  /// The packets' offsets are the client's own. Add this to a Snapshot's, until the next Welcome.
  StreamOffset stream_shift = 0;
};

/// The servers that can take the room over, should this one vanish.
struct Fallbacks {
  std::vector<ServerAddresses> servers;
};

/// How the room's list of members differs from the last on this connection. It has no round trips.
struct Presence {
  bool is_whole = false;  ///< It differs from an empty list.
  std::vector<RoomMember> changed;
  std::vector<PlayerId> gone;
  std::uint32_t spectators = 0;
};

/// A room message on its way to the room.
struct Mail {
  std::uint32_t sequence = 0;  ///< Counts the client's, from 1.
  std::vector<PlayerId> to;    ///< Empty for everyone.
  Buffer payload;

  /// What it counts for against the limits. Even the shortest is work for every member.
  [[nodiscard]] std::size_t cost() const {
    return 256 + to.size() * sizeof(PlayerId) + payload.size();
  }
};

/// The room has passed on the client's Mail up to this one.
struct MailReceipt {
  std::uint32_t sequence = 0;
};

/// A room message on its way to a member. It may come again, with the same two numbers.
struct Delivery {
  std::uint64_t source = 0;  ///< The sender's login, or a number that stands for the backend.
  std::uint32_t sequence = 0;
  RoomMessage message;
};

}  // namespace message

/// Refuses a room message that is past a limit.
Expected<> check_mail(const message::Mail& mail);

using Message =
    std::variant<message::Hello, message::Ready, message::Command, message::DesyncReport,
                 message::StateUpload, message::Rematch, message::Welcome, message::Snapshot,
                 message::Schedule, message::StateRequest, MatchEnd, message::Outcome,
                 message::StandingBy, message::Move, message::Handover, message::Fallbacks,
                 message::Presence, message::Mail, message::MailReceipt, message::Delivery>;

Buffer encode(const Message& message);

/// Nothing unless the untrusted bytes are a message whose numbers are all within their bounds.
std::optional<Message> decode_message(const Buffer& bytes);

}  // namespace backstep
