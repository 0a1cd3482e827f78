#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <backstep/client/transport.hpp>
#include <backstep/error.hpp>

#include "transport/datagram.hpp"

namespace backstep {

/// The client's end of whatever takes its datagrams to its room and back. None of it blocks.
class Endpoint : public DatagramSink {
 public:
  using Addresses = Expected<std::vector<Address>>;

  /// Nothing while it is still looking. No address at all leaves the choice to the token.
  virtual std::optional<Addresses> find_server() = 0;
  /// Forgets all that it knows of the way to the server, since that has not worked for a while.
  /// True if find_server() will have a new answer.
  virtual bool renew() { return false; }

  /// The next waiting datagram, valid until the next receive.
  virtual std::optional<Datagram> receive() = 0;
};

/// Over the game's transport.
std::unique_ptr<Endpoint> make_transport_endpoint(std::shared_ptr<Transport> transport);

}  // namespace backstep
