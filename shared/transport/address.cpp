#include "transport/address.hpp"

#include <charconv>

#ifdef _WIN32
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#endif

namespace backstep {

std::optional<HostAndPort> split_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;

  HostAndPort parts{.host = text.substr(0, colon)};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + colon + 1, end, parts.port);
  if (error != std::errc{} || stop != end) return std::nullopt;

  const bool bracketed = parts.host.starts_with('[') && parts.host.ends_with(']');
  if (bracketed) parts.host = parts.host.substr(1, parts.host.size() - 2);
  const auto has = [&](char c) { return parts.host.find(c) != std::string_view::npos; };
  if (parts.host.empty() || has('\0') || has(':') != bracketed) return std::nullopt;
  return parts;
}

std::optional<Address> Address::parse(std::string_view text) {
  const auto parts = split_host_and_port(text);
  if (!parts) return std::nullopt;
  const std::string host{parts->host};
  if (V4 ip{}; inet_pton(AF_INET, host.c_str(), ip.data()) == 1) return v4(ip, parts->port);
  if (V6 ip{}; inet_pton(AF_INET6, host.c_str(), ip.data()) == 1) return v6(ip, parts->port);
  return std::nullopt;
}

bool Address::is_loopback() const {
  return is_v4() ? ipv4()[0] == 127 : ip == V6{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
}

bool Address::is_unspecified() const { return is_v4() ? ipv4() == V4{} : ip == V6{}; }

std::string to_string(const Address& address) {
  std::array<char, INET6_ADDRSTRLEN> host{};
  const std::string port = std::to_string(address.port);
  if (address.is_v4()) {
    inet_ntop(AF_INET, address.ipv4().data(), host.data(), host.size());
    return std::string{host.data()} + ":" + port;
  }
  inet_ntop(AF_INET6, address.ip.data(), host.data(), host.size());
  return std::string{"["} + host.data() + "]:" + port;
}

}  // namespace backstep
