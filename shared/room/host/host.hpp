#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "room/host/late_arrivals.hpp"
#include "room/host/room.hpp"
#include "room/host/route_table.hpp"
#include "transport/handshake/acceptor.hpp"

namespace backstep {

struct HostConfig {
  GameHandle game;
  Acceptor::Config admission;
  RoomSettings rooms;
  std::string default_options;    ///< For a room that a token opens without any of its own.
  bool tokens_open_rooms = true;  ///< Otherwise only open_room() does.
  std::size_t max_rooms = room_defaults::max_rooms;
  std::size_t max_connections = room_defaults::max_connections;
  std::uint8_t worker = 0;  ///< Goes into each connection id.

  /// Makes the observer of each new room.
  std::function<std::unique_ptr<RoomObserver>(const std::string& room)> observe =
      [](const std::string&) { return std::make_unique<RoomObserver>(); };
  Loading loading = [](const std::string& /*options*/) { return run_at_once; };
  Executor compressing = run_at_once;

  /// Shared with the server's other hosts.
  std::shared_ptr<MemoryBudget> memory = std::make_shared<MemoryBudget>();
  /// Refuses a new match while it could not be stored.
  std::function<Expected<>()> check_storage = [] { return Expected<>{}; };
  FindOutcome find_outcome;  ///< If it is empty, the host knows of no earlier match.
  Executor finding = run_at_once;
};

/// All of a server's logic for one thread: handshakes, and any number of rooms. It takes datagrams
/// and the time, so it runs the same under a socket, inside a client and in the simulator.
class Host {
 public:
  /// What a token that names no room gets.
  static constexpr std::string_view default_room = "default";
  static std::string room_name(const Ticket& ticket) {
    return ticket.room.empty() ? std::string(default_room) : ticket.room;
  }

  /// `entropy` and `sink` must outlive the host.
  Host(HostConfig config, Entropy& entropy, DatagramSink& sink);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  /// Takes any datagram, and may overwrite it. If that completes a handshake, pass the result to
  /// admit() of whichever host has the room.
  [[nodiscard]] std::optional<Admission> receive(const Address& from, MutableBytes datagram,
                                                 Instant now, std::int64_t unix_seconds);
  void admit(const Admission& admission, Instant now);
  /// Says which datagram is coming next, so that its connection is in the cache by then.
  void expect(Bytes datagram) const;

  /// Does what is due in every room. Hand over every datagram that has arrived first.
  void advance(Instant now);
  /// When advance() next has something to do; possibly in the past.
  [[nodiscard]] Instant deadline() const;

  /// Opens a room ahead of its players.
  Expected<> open_room(const std::string& name, MatchPlan plan, Instant now);
  /// Goes on with a room from an earlier run, whatever the limits. Refuses only a name that is
  /// taken.
  Expected<> resume_room(Checkpoint checkpoint, Instant now);

  /// Null if there is none. It may be changed until the next call to the host.
  Room* find_room(const std::string& name);
  /// In order of their names.
  void each_room(const std::function<void(const Room&)>& visit) const;

  /// From now on opens no room, seats no new player and starts no new match.
  void drain() { services_.draining = true; }
  /// Leaves every room's match for another run of the server.
  void suspend(Instant now);

  [[nodiscard]] std::size_t room_count() const { return rooms_.size(); }
  [[nodiscard]] std::size_t connection_count() const { return routes_.size(); }
  [[nodiscard]] HostCounters counters() const;

 private:
  struct Slot {
    std::size_t index = 0;  ///< In `slots_` and `deadlines_`.
    std::optional<Room> room;
  };

  /// Leads to a member of a room, or else to a late arrival.
  struct Route {
    Slot* slot = nullptr;
    Member* member = nullptr;
    Connection* late_arrival = nullptr;
  };

  /// Null if no room holds the name.
  Slot* find_slot(const std::string& name);
  Expected<> check_new_room(const std::string& name, const std::vector<RosterEntry>& roster);
  template <class... Arguments>
  Slot& add_room(const std::string& name, Arguments&&... arguments);
  Expected<Slot*> open_room_for(const Admission& admission, Instant now);
  void remove_room(std::size_t index);
  Room& touch(Slot& slot);

  HostConfig config_;
  RoomServices services_;
  Acceptor acceptor_;
  RouteTable<Route> routes_;
  LateArrivals late_arrivals_;
  /// Of the rooms of one name, all but one have given it up.
  std::multimap<std::string, Slot> rooms_;
  std::vector<Slot*> slots_;
  std::vector<Instant> deadlines_;  ///< Side by side, as they are scanned on every wake-up.
};

}  // namespace backstep
