#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <backstep/client/transport.hpp>
#include <backstep/error.hpp>

#include "protocol/datagram.hpp"

namespace backstep {

/// What takes a client's datagrams to its room and back. None of it blocks.
class Carrier : public DatagramSink {
 public:
  using Addresses = Expected<std::vector<Address>>;

  /// Nothing while it is still looking. No address at all leaves the choice to the token.
  virtual std::optional<Addresses> find_server() = 0;

  /// The next waiting datagram, valid until the next receive.
  virtual std::optional<Datagram> receive() = 0;
};

/// Over a socket of its own. `server` is as ClientOptions::server.
Expected<std::unique_ptr<Carrier>> make_udp_carrier(const std::string& server);

/// Over the game's transport.
std::unique_ptr<Carrier> make_carrier(std::shared_ptr<Transport> transport);

}  // namespace backstep
