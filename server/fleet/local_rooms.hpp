#pragma once

#include "room/host/listener.hpp"
#include "server/fleet/store/records.hpp"
#include "server/storage/game_description.hpp"

namespace backstep {

/// A server's own rooms, as its part in a fleet sees them. A call about a room that is not there
/// does nothing.
class LocalRooms {
 public:
  enum class Presence : std::uint8_t {
    absent,
    preparing,  ///< It is playing a provisional checkpoint.
    standing_by,
    present,
  };

  /// Of the rooms that it is about to be given.
  struct Load {
    std::size_t rooms = 0;
    std::size_t memory = 0;
  };

  virtual ~LocalRooms() = default;

  virtual Listener& listener() = 0;
  /// But for its addresses.
  [[nodiscard]] virtual ServerListing listing() const = 0;
  [[nodiscard]] virtual Presence presence(RoomId room) const = 0;

  /// The game that it would play a room with, or why it will not take the room.
  [[nodiscard]] virtual Expected<GameRef> check_room(const StoredRoom& room,
                                                     Load promised) const = 0;
  /// Goes on with a room from another server. Unless the checkpoint is provisional, the journal has
  /// adopted it, and a room that stands by for it takes it over. `memory` is reserved at once.
  virtual Expected<> resume(const GameRef& game, Checkpoint checkpoint, std::size_t memory) = 0;

  // These two are as Room's.
  virtual void set_fallbacks(RoomId room, std::vector<ServerAddresses> servers) = 0;
  virtual void depart(RoomId room, const ServerAddresses& server) = 0;
  /// Once the room has departed, and the journal has its last tick. It then waits to be told one of
  /// the next two.
  [[nodiscard]] virtual std::optional<Baton> baton(RoomId room) const = 0;
  /// The room goes on here, whether or not it has departed yet.
  virtual void stay(RoomId room, bool in_new_epoch) = 0;
  /// Closes the room in any phase, with no result. Its clients are to look for it again.
  virtual void let_go(RoomId room) = 0;

  virtual void act(RoomId room, RoomAction action, std::function<void(Expected<>)> done) = 0;
};

}  // namespace backstep
