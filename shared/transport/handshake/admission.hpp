#pragma once

#include <backstep/types.hpp>

#include "transport/address.hpp"
#include "transport/cipher.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

/// Where a client was, when it dials again by itself. It is all zeros until a room has welcomed it.
struct Redial {
  RoomId room{};
  std::uint64_t match = 0;
  /// Rises each time that a client enters the room other than by a redial.
  std::uint64_t login = 0;

  explicit operator bool() const { return login != 0; }
};

/// A client that has shown a genuine token and proved its address. A plain value, which may move
/// to another thread. Make at most one Connection from it: a second would repeat nonces.
struct Admission {
  Address address;
  PlayerId player{};
  Ticket ticket;
  bool token_expired = false;  ///< Good for reclaiming a seat, but not for taking a new one.
  Duration timeout{};
  KeyPair keys;
  Key path_secret{};  ///< Unknown to the client. Makes the tests of any later address unguessable.
  Buffer trusted;     ///< From the token.
  Redial redial;      ///< On the client's own word.
};

}  // namespace backstep
