#pragma once

#include <asio/ip/udp.hpp>

#include "transport/address.hpp"

namespace backstep {

inline Address address_of(const asio::ip::udp::endpoint& endpoint) {
  const auto ip = endpoint.address();
  return ip.is_v4() ? Address::v4(ip.to_v4().to_bytes(), endpoint.port())
                    : Address::v6(ip.to_v6().to_bytes(), endpoint.port());
}

inline asio::ip::udp::endpoint endpoint_of(const Address& address, bool socket_is_v4) {
  if (socket_is_v4 && address.is_v4()) return {asio::ip::address_v4{address.ipv4()}, address.port};
  return {asio::ip::address_v6{address.ip}, address.port};
}

}  // namespace backstep
