#pragma once

#include "room/host/listener.hpp"
#include "room/host/room_set.hpp"

namespace backstep {

struct HostConfig {
  GameHandle game;
  Acceptor::Config admission;
  RoomSettings rooms;
  std::string default_options;  ///< For a room that a token opens without any of its own.
  Listener::Config listener;
  /// Makes the observer of each new room.
  std::function<std::unique_ptr<RoomObserver>(const std::string& room)> observe =
      [](const std::string&) { return std::make_unique<RoomObserver>(); };
  RoomExecutors executors;
};

/// A whole server's logic on one thread: a Listener, and its rooms in one RoomSet. It takes
/// datagrams and the time, so it runs the same inside a client and in the simulator.
class Host final : private RoomDirectory {
 public:
  /// `entropy` and `sink` must outlive the host.
  Host(HostConfig config, Entropy& entropy, DatagramSink& sink);

  /// Takes any datagram, and may overwrite it. If that completes a handshake, admit() the result.
  [[nodiscard]] std::optional<Admission> receive(const Address& from, MutableBytes datagram,
                                                 Instant now, std::int64_t unix_seconds);
  void admit(const Admission& admission, Instant now) { listener_.admit(admission, now); }

  /// Does what is due. Hand over every datagram that has arrived first.
  void advance(Instant now);
  /// When advance() next has something to do; possibly in the past.
  [[nodiscard]] Instant deadline() const {
    return std::min(listener_.deadline(), rooms_.deadline());
  }

  /// Opens a room ahead of its players.
  Expected<> open_room(const std::string& name, MatchPlan plan, Instant now);
  /// Goes on with a room from an earlier run, whatever the limits. Refuses only a name that is
  /// taken.
  Expected<> resume_room(Checkpoint checkpoint, Instant now);

  /// Null if there is none. It may be changed until the next call to the host.
  Room* find_room(const std::string& name) { return rooms_.find(id_of(name).value_or(RoomId{})); }
  RoomSet& rooms() { return rooms_; }
  Listener& listener() { return listener_; }

  /// From now on opens no room, seats no new player and starts no new match.
  void drain();

  [[nodiscard]] std::size_t room_count() const override { return rooms_.room_count(); }
  [[nodiscard]] std::size_t connection_count() const override { return rooms_.connection_count(); }
  [[nodiscard]] HostCounters counters() const;

 private:
  [[nodiscard]] std::optional<RoomId> id_of(const std::string& name) const override;
  Expected<> open_for(const Admission& admission, const std::string& name, MatchPlan plan,
                      Instant now) override;
  void enter(const std::string& name, const Admission& admission, Instant now) override;

  HostConfig config_;
  Entropy* entropy_;
  Listener listener_;
  RoomSet rooms_;
};

}  // namespace backstep
