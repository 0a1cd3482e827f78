#include "server/runtime/address_option.hpp"

#include <algorithm>
#include <utility>

#include "transport/udp/resolver.hpp"

namespace backstep {
namespace {

/// The system's resolver would also take "7777" or "10.1" for an address.
bool is_host_name(std::string_view host) {
  return host.find_first_not_of("0123456789.") != std::string_view::npos &&
         host.find_first_of(":/[] ") == std::string_view::npos;
}

}  // namespace

Expected<ServerAddresses> find_addresses(const std::string& text, std::string_view option,
                                         std::optional<std::uint16_t> usual_port) {
  std::vector<std::string> readings{text};
  if (usual_port) {
    const std::string port = ":" + std::to_string(*usual_port);
    readings.insert(readings.end(), {text + port, "[" + text + "]" + port});
  }
  const std::string what = std::string(option) + " \"" + text + "\"";
  for (const std::string& reading : readings) {
    if (const std::optional<Address> address = Address::parse(reading))
      return ServerAddresses{*address};
    const std::optional<HostAndPort> parts = split_host_and_port(reading);
    if (!parts || !is_host_name(parts->host)) continue;
    Expected<ServerAddresses> found = look_up(std::string(parts->host), parts->port);
    if (!found) return Error{ErrorCode::invalid_argument, what + ": " + found.error().message};
    std::ranges::sort(*found, {}, [](const Address& it) { return std::pair(!it.is_v4(), it); });
    return found;
  }
  return Error{
      ErrorCode::invalid_argument,
      what + " is not a host and a port, like 192.0.2.1:7777, [::1]:7777 or example.com:7777"};
}

}  // namespace backstep
