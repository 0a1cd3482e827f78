#pragma once

#include <variant>

#include <backstep/server/rooms.hpp>

#include "room/host/room.hpp"
#include "server/storage/game_description.hpp"

// What a supervisor and a worker say to each other. Both are the same program, so the encoding has
// no version, and is never stored.

namespace backstep {

/// Where a worker finds a game.
struct GameSource {
  std::string module;  ///< For its FindGame.
  std::string data_folder;
};

namespace order {

/// The only order of a worker that is to describe a game, and try out what else it is given.
struct Probe {
  GameSource source;
  std::string options;
  Buffer saved_game;
};

/// The first order of any other.
struct Setup {
  GameSource source;
  std::uint64_t fingerprint = 0;  ///< That the game must have.
  RoomSettings rooms;
  Duration batch_window{};
  Address address;           ///< Of its socket.
  std::uint32_t number = 0;  ///< Likewise.
  bool is_for_one_room = false;
  bool is_process = false;
};

struct Open {
  std::string name;
  MatchPlan plan;  ///< Without `load_save`.
  Room::Origin origin = Room::Origin::backend;
  Buffer saved_game;
};

struct Resume {
  Checkpoint checkpoint;
};

struct Admit {
  RoomId room{};
  Admission admission;
};

/// What came of the room's last MatchOpened or MatchEnded.
struct Stored {
  RoomId room{};
  std::optional<Error> error;
};

/// A backend's request. It is answered, but once it has expired it is not carried out.
struct Act {
  RoomId room{};
  RoomAction action;
  Instant expires;
};

/// If the room's match is under way, the room is to leave for another worker.
struct Evict {
  RoomId room{};
  bool in_any_phase = false;
};

// These three are as Room's.

struct SetFallbacks {
  RoomId room{};
  std::vector<ServerAddresses> servers;
};

struct Depart {
  RoomId room{};
  ServerAddresses server;
};

struct TakeOver {
  Checkpoint checkpoint;
};

/// The worker is to bring the metrics in its vitals up to date, and answer.
struct Survey {
  bool lists_rooms = false;
};

struct Drain {};

/// The worker is to suspend its rooms, and end.
struct Finish {};

}  // namespace order

using Order =
    std::variant<order::Probe, order::Setup, order::Open, order::Resume, order::Admit,
                 order::Stored, order::Act, order::Evict, order::SetFallbacks, order::Depart,
                 order::TakeOver, order::Survey, order::Drain, order::Finish>;

namespace report {

/// The answer to a Probe.
struct Described {
  GameDescription game;
};

/// The worker could not load its game, and ends.
struct Unloadable {
  Error error;
};

/// Never a MatchSetAside, or the end of a game that has failed: those come as Left.
struct Event {
  RoomId room{};
  RoomEvent event;
};

/// The room did not take a client, of which no connection has been made.
struct Declined {
  RoomId room{};
  std::uint64_t admission = 0;
  bool is_too_late = false;  ///< Otherwise the room has given up its name.
};

/// The room's ticks have begun to find the ring full.
struct RingFull {
  RoomId room{};
};

/// The answer to the room's oldest Act.
struct Acted {
  RoomId room{};
  std::optional<Error> error;
};

/// The room has let go of its match, which is unfinished, and of its clients, who have not been
/// told.
struct Left {
  RoomId room{};
  bool lost_ticks = false;       ///< Whether it has sent some that the ring lacks.
  std::optional<Error> failure;  ///< Unless it was evicted, or has departed.
  FatalCall fatal_call;
};

/// The room is gone. It has reported the end of each connection that it took.
struct Closed {
  RoomId room{};
};

struct RoomListing {
  RoomId room{};
  RoomInfo info;
};

struct Surveyed {
  std::vector<RoomListing> rooms;
};

}  // namespace report

using Report =
    std::variant<report::Described, report::Unloadable, report::Event, report::Declined,
                 report::RingFull, report::Acted, report::Left, report::Closed, report::Surveyed>;

/// What a request fails with that has not been carried out in time.
inline Error worker_is_stuck() {
  return {ErrorCode::timed_out, "a worker is stuck or overloaded, and does not answer"};
}

Buffer encode_order(const Order& order);
Buffer encode_report(const Report& report);

/// Nothing if the bytes are damaged, as those of a worker whose game has gone wild may be.
std::optional<Order> decode_order(Bytes bytes);
std::optional<Report> decode_report(Bytes bytes);

}  // namespace backstep
