#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include <backstep/types.hpp>

namespace backstep {

/// A game's own way to its server, in place of the client's UDP socket: a console's sockets, a
/// relay, a data channel. It may lose, repeat and reorder datagrams, but not split or join them.
/// They are already encrypted, and must reach the server's port as they are.
///
/// It is called from Session::update(), keep_alive(), leave() and the destructor, by one thread at
/// a time. It must neither block nor call the client.
class Transport {
 public:
  static constexpr std::size_t max_datagram_size = 1200;

  virtual ~Transport() = default;

  /// The bytes are valid during the call. A datagram that cannot be sent is simply lost.
  virtual void send(Bytes datagram) = 0;

  /// Copies the next datagram from the server into `buffer`, which has `max_datagram_size` bytes,
  /// and returns its size; or 0 if none is waiting.
  virtual std::size_t receive(MutableBytes buffer) = 0;

  /// A way to another server of a fleet, at "IP:PORT", for when the room moves or fails over. The
  /// client keeps it for as long as it likes. Without one, the client cannot follow its room.
  virtual std::shared_ptr<Transport> open(const std::string& /*server*/) { return nullptr; }
};

}  // namespace backstep
