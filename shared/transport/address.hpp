#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace backstep {

/// An IPv4 or IPv6 address, and a port. IPv4 is held in its IPv6-mapped form (::ffff:a.b.c.d), so
/// a peer has one Address whichever kind of socket it was heard on.
struct Address {
  using V4 = std::array<std::uint8_t, 4>;
  using V6 = std::array<std::uint8_t, 16>;

  V6 ip{};  ///< In network byte order.
  std::uint16_t port = 0;
  /// For a peer of a server that listens on every interface: the server's own address that the peer
  /// called, from which a NAT expects the answers. All zeros otherwise. Comparisons ignore it.
  V6 called{};

  static constexpr Address v4(V4 ip, std::uint16_t port) {
    return {{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, ip[0], ip[1], ip[2], ip[3]}, port};
  }
  static constexpr Address v6(V6 ip, std::uint16_t port) { return {ip, port}; }

  /// Reads "192.0.2.1:7777" or "[2001:db8::1]:7777". Host names are for the Resolver.
  static std::optional<Address> parse(std::string_view text);

  [[nodiscard]] constexpr V4 ipv4() const { return {ip[12], ip[13], ip[14], ip[15]}; }
  [[nodiscard]] constexpr bool is_v4() const { return *this == v4(ipv4(), port); }
  [[nodiscard]] bool is_loopback() const;

  /// Whether this is 0.0.0.0 or ::, which a listener uses to mean every interface.
  [[nodiscard]] bool is_unspecified() const;

  constexpr bool operator==(const Address& other) const {
    return ip == other.ip && port == other.port;
  }
  constexpr auto operator<=>(const Address& other) const {
    return std::tie(ip, port) <=> std::tie(other.ip, other.port);
  }
};

/// The addresses of one server, which may all be called at once.
using ServerAddresses = std::vector<Address>;

/// Of those that a client is told of, for another server of a fleet.
inline constexpr std::size_t max_server_addresses = 4;

/// The form that Address::parse reads.
std::string to_string(const Address& address);

/// The two halves of "host:port" or "[host]:port". `host` points into the text that was split.
struct HostAndPort {
  std::string_view host;
  std::uint16_t port = 0;
};

std::optional<HostAndPort> split_host_and_port(std::string_view text);

}  // namespace backstep
