#pragma once

#include "room/host/late_arrivals.hpp"
#include "room/host/room.hpp"
#include "room/host/route_table.hpp"
#include "transport/handshake/acceptor.hpp"

namespace backstep {

/// A server's rooms by their names, wherever they run.
class RoomDirectory {
 public:
  virtual ~RoomDirectory() = default;

  /// Of the room that holds the name, if one does.
  [[nodiscard]] virtual std::optional<RoomId> id_of(const std::string& name) const = 0;
  /// Opens a room for a client. The name is free. The plan has a room id, and the token's options,
  /// which may be none.
  virtual Expected<> open_for(const Admission& admission, const std::string& name, MatchPlan plan,
                              Instant now) = 0;
  /// A room holds the name. A client that is too late for it goes back to Listener::admit_late().
  virtual void enter(const std::string& name, const Admission& admission, Instant now) = 0;

  [[nodiscard]] virtual std::size_t room_count() const = 0;
  [[nodiscard]] virtual std::size_t connection_count() const = 0;
};

/// A server's front door: it shakes hands with clients, and sends each to its room, opens one for
/// it, tells it how its match ended, or turns it away. It alone needs the key, and it runs no game.
class Listener {
 public:
  /// What a token that names no room gets.
  static constexpr std::string_view default_room = "default";
  static std::string room_name(const Ticket& ticket) {
    return ticket.room.empty() ? std::string(default_room) : ticket.room;
  }

  /// What a client is looking for. A room id of zero stands for any room of that name.
  static OutcomeQuery query_of(const Admission& admission);

  /// The number in the ids of its own connections.
  static constexpr std::uint32_t worker = 0;

  struct Config {
    bool tokens_open_rooms = true;  ///< Otherwise only a backend does.
    std::size_t max_rooms = room_defaults::max_rooms;
    std::size_t max_connections = room_defaults::max_connections;
    /// Refuses a new room while its match could not be stored.
    std::function<Expected<>()> check_storage;
    FindOutcome find_outcome;  ///< If it is empty, the server knows of no earlier match.
    Executor finding = run_at_once;
    /// In a fleet, this gets each client whose room or match is not here. It may hand the client to
    /// admit_here(), tell_outcome() or redirect(), at once or later.
    std::function<void(const Admission&)> look_elsewhere;
  };

  /// The references must outlive it.
  Listener(Acceptor::Config admission, Config config, RoomDirectory& rooms, Entropy& entropy,
           DatagramSink& sink);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  /// Takes any datagram, and may overwrite it. If that completes a handshake, admit() the result.
  [[nodiscard]] std::optional<Admission> receive(const Address& from, MutableBytes datagram,
                                                 Instant now, std::int64_t unix_seconds);
  /// Finds a place for a client that has shaken hands, or whose room has gone.
  void admit(const Admission& admission, Instant now);
  /// Tells a client how the match ended that its token or its redial is for.
  void admit_late(const Admission& admission, Instant now);
  void refuse(const Admission& admission, Error why, Instant now);

  /// Whether the room that the client may enter is open here.
  [[nodiscard]] bool has_room_for(const Admission& admission) const;
  /// As admit() and admit_late(), but without looking elsewhere.
  void admit_here(const Admission& admission, Instant now);
  void tell_outcome(const Admission& admission, Instant now,
                    const std::optional<message::Outcome>& known = {});
  /// Sends a client to the server that has its room.
  void redirect(const Admission& admission, RoomId room, ServerAddresses server, Instant now);

  void advance(Instant now) { late_arrivals_.advance(now); }
  [[nodiscard]] Instant deadline() const { return late_arrivals_.deadline(); }

  /// Whether a room of that name may open now.
  [[nodiscard]] Expected<> check_new_room(const std::string& name) const;
  /// Whether one of some name may.
  [[nodiscard]] Expected<> check_space() const;
  /// From now on opens no room.
  void drain() { draining_ = true; }

  /// With those in rooms.
  [[nodiscard]] std::size_t connection_count() const {
    return routes_.size() + rooms_->connection_count();
  }
  [[nodiscard]] DropCounts drops() const;

 private:
  void close(const Admission& admission, CloseReason reason, Instant now);
  Expected<> open_room_for(const Admission& admission, Instant now);

  Config config_;
  RoomDirectory* rooms_;
  Entropy* entropy_;
  DatagramSink* sink_;
  Acceptor acceptor_;
  RouteTable<Connection*> routes_;
  LateArrivals late_arrivals_;
  std::uint64_t unknown_connections_ = 0;
  bool draining_ = false;
};

Error name_is_taken();
inline Error no_such_room() { return {ErrorCode::not_found, "there is no room of that name"}; }

/// Refuses a roster that a game with these numbers of players could not start with.
Expected<> check_roster(const std::vector<RosterEntry>& roster, std::uint32_t min_players,
                        std::uint32_t max_players, const RoomSettings& settings);

}  // namespace backstep
