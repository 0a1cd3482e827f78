#pragma once

#include <bit>

#include <netinet/in.h>

#include "transport/address.hpp"

namespace backstep {

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

inline Address address_of(const SocketAddress& name) {
  return name.any.sa_family == AF_INET
             ? Address::v4(std::bit_cast<Address::V4>(name.v4.sin_addr), ntohs(name.v4.sin_port))
             : Address::v6(std::bit_cast<Address::V6>(name.v6.sin6_addr), ntohs(name.v6.sin6_port));
}

inline SocketAddress name_of(const Address& address, bool socket_is_v4) {
  if (socket_is_v4) {
    return {.v4 = {AF_INET, htons(address.port), std::bit_cast<in_addr>(address.ipv4())}};
  }
  return {.v6 = {AF_INET6, htons(address.port), 0, std::bit_cast<in6_addr>(address.ip)}};
}

}  // namespace backstep
