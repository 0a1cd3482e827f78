#pragma once

#include <atomic>
#include <map>

#include "room/host/room.hpp"
#include "room/host/route_table.hpp"

namespace backstep {

/// The rooms of one game that share a thread: it brings each its datagrams, and its turn when that
/// is due. Which rooms there are, and who enters which, is for its owner to say.
class RoomSet {
 public:
  struct Config {
    GameHandle game;
    RoomSettings settings;
    RoomExecutors executors;
    std::uint32_t worker = 1;  ///< Goes into each connection id.
    /// Whether matches that have neighbours look for stray writes to their states.
    bool distrusts_neighbours = false;
    /// Unless it is null, this is set to a room's id before that room's code runs.
    std::atomic<RoomId>* serving = nullptr;
  };

  /// `entropy` and `sink` must outlive it, and it must outlive the jobs of its rooms.
  RoomSet(Config config, Entropy& entropy, DatagramSink& sink);
  RoomSet(const RoomSet&) = delete;
  RoomSet& operator=(const RoomSet&) = delete;

  /// The set has no room of that id. A plan's roster has been checked.
  void open(std::unique_ptr<RoomObserver> observer, const std::string& name, MatchPlan plan,
            Room::Origin origin, Instant now);
  void resume(std::unique_ptr<RoomObserver> observer, Checkpoint checkpoint, Instant now);
  /// As Room::leave(), and then destroys the room, if there is one.
  void remove(RoomId room_id, Instant now);

  /// The room exists.
  void admit(RoomId room_id, const Admission& admission, Instant now);
  /// Takes any datagram, and may overwrite it.
  void receive(const Address& from, MutableBytes datagram, Instant now);
  /// Says which datagram is coming next, so that its connection is in the cache by then.
  void expect(Bytes datagram) const;

  /// Does what is due in every room. Hand over every datagram that has arrived first.
  void advance(Instant now);
  /// When advance() next has something to do; possibly in the past.
  [[nodiscard]] Instant deadline() const;

  /// Null if there is none. It may be changed until the next call to the set.
  Room* find(RoomId room_id);
  /// The same, to look at.
  [[nodiscard]] const Room* peek(RoomId room_id) const;
  /// But for those that have closed.
  void each_room(const std::function<void(const Room&)>& visit) const;

  /// From now on seats no new player and starts no new match.
  void drain() { services_.draining = true; }
  /// Leaves every room's match for another run of the server.
  void suspend(Instant now);

  [[nodiscard]] std::size_t room_count() const { return rooms_.size(); }
  [[nodiscard]] std::size_t connection_count() const { return routes_.size(); }
  [[nodiscard]] const HostCounters& counters() const { return services_.counters; }

 private:
  struct Slot {
    RoomId room_id{};
    std::size_t index = 0;  ///< In `slots_` and `deadlines_`.
    std::optional<Room> room;
  };

  struct Route {
    Slot* slot = nullptr;
    Member* member = nullptr;
  };

  template <class... Arguments>
  void add(RoomId room_id, std::unique_ptr<RoomObserver> observer, Arguments&&... arguments);
  void erase(Slot& slot);
  /// Notes that the room is about to run, and is due another look afterwards.
  Room& touch(Slot& slot);

  RoomServices services_;
  bool distrusts_neighbours_;
  std::atomic<RoomId>* serving_;
  RouteTable<Route> routes_;
  std::map<RoomId, Slot> rooms_;
  std::vector<Slot*> slots_;
  std::vector<Instant> deadlines_;  ///< Side by side, as they are scanned on every wake-up.
};

}  // namespace backstep
