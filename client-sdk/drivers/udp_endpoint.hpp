#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client-sdk/drivers/endpoint.hpp"
#include "transport/udp/resolver.hpp"
#include "transport/udp/socket.hpp"

namespace backstep {

/// What an endpoint asks of the system.
struct Network {
  std::function<Expected<Socket>()> open_socket = [] { return Socket::open(); };
  LookUp look_up = backstep::look_up;
};

/// An endpoint with a socket of its own. `server` is as ClientOptions::server. An IPv4 address to
/// which the machine has no route is reached through the network's NAT64, if it has one.
Expected<std::unique_ptr<Endpoint>> make_udp_endpoint(std::string server, Network network = {});

}  // namespace backstep
