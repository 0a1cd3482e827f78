#pragma once

#include <vector>

#include <backstep/client/options.hpp>

#include "transport/handshake/token.hpp"

namespace backstep {

/// Stands for the server's address when the game's own Transport leads there.
inline constexpr Address transport_end = Address::v4({0, 0, 0, 0}, 0);

/// How to reach a server.
struct Destination {
  Token token;
  std::vector<ServerAddresses>
      servers;  ///< In the order in which to try them. There is at least one.
};

/// Where `options` lead: with their token, or else one made with the development key. `resolved`
/// holds the addresses of `options.server`, if that is given.
Expected<Destination> make_destination(const ClientOptions& options, std::vector<Address> resolved,
                                       Entropy& entropy);

}  // namespace backstep
