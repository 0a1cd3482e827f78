#pragma once

#include <backstep/types.hpp>

#include "transport/address.hpp"
#include "transport/cipher.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

/// Makes a player's token good for one room on any server that has the key, listed or not.
enum class RoomPass : std::uint64_t {};

/// Where a client was, when it dials again by itself. Until a room has welcomed it, it has only the
/// room and the pass that it has been referred to, if any.
struct Redial {
  RoomId room{};
  std::uint64_t match = 0;
  /// Rises each time that a client enters the room other than by a redial.
  std::uint64_t login = 0;
  RoomPass pass{};

  explicit operator bool() const { return login != 0; }
};

/// Which game a client has, so that a server with several builds can open its room on the right
/// one.
struct GameTag {
  std::uint64_t name = 0;  ///< A hash.
  std::uint64_t fingerprint = 0;
};

/// A client that has shown a genuine token and proved its address. A plain value, which may move
/// to another process. Make at most one Connection from it: a second would repeat nonces, unless
/// `recalls` has been raised.
struct Admission {
  std::uint64_t serial = 0;  ///< Tells it from the acceptor's others.
  Address address;
  PlayerId player{};
  Ticket ticket;
  bool token_expired = false;  ///< Good for reclaiming a seat, but not for taking a new one.
  Duration timeout{};
  KeyPair keys;
  Key path_secret{};  ///< Unknown to the client. Makes the tests of any later address unguessable.
  Buffer trusted;     ///< From the token.
  Redial redial;      ///< On the client's own word.
  GameTag game;       ///< Likewise.
  /// How often the server has lost its end of the connection. A later one has keys of its own, and
  /// the client takes it up without a handshake.
  std::uint64_t recalls = 0;
  RoomPass pass{};  ///< For the room that it is admitted to.
};

}  // namespace backstep
