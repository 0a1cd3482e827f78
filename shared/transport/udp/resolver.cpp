#include "transport/udp/resolver.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include <asio/io_context.hpp>

#include "transport/udp/asio_address.hpp"

namespace backstep {
namespace {

Error lookup_error(const std::string& host, const std::string& cause) {
  return {ErrorCode::unreachable, "Could not look up the server \"" + host + "\": " + cause + "."};
}

/// Writes an IPv4 address behind a NAT64's prefix, around the reserved ninth byte (RFC 6052).
Address::V6 embed(Address::V6 ip, std::size_t prefix_size, Address::V4 ipv4) {
  constexpr std::size_t reserved = 8;
  std::size_t next = prefix_size;
  for (const std::uint8_t byte : ipv4) {
    if (next == reserved) ++next;
    ip[next++] = byte;
  }
  return ip;
}

std::vector<Address> ipv6_among(Resolver::Result found) {
  if (!found) return {};
  std::erase_if(*found, std::mem_fn(&Address::is_v4));
  return *std::move(found);
}

std::vector<Address> translate(const Address& ipv4, const LookUp& look) {
  // Apple's resolver translates a numeric address by itself.
  const std::string numeric = asio::ip::address_v4{ipv4.ipv4()}.to_string();
  std::vector<Address> translated = ipv6_among(look(numeric, ipv4.port));
  if (!translated.empty()) return translated;

  // Any other gives the prefix away in its answer for a name that has only IPv4 (RFC 7050).
  constexpr Address::V4 well_known{192, 0, 0, 170};
  for (const Address& sample : ipv6_among(look("ipv4only.arpa", ipv4.port))) {
    for (const std::size_t prefix_size : {12, 8, 7, 6, 5, 4}) {
      if (embed(sample.ip, prefix_size, well_known) != sample.ip) continue;
      translated.push_back(Address::v6(embed(sample.ip, prefix_size, ipv4.ipv4()), ipv4.port));
      break;
    }
  }
  return translated;
}

}  // namespace

Expected<std::vector<Address>> look_up(const std::string& host, std::uint16_t port) try {
  using asio::ip::udp;
  asio::io_context context;
  std::vector<Address> addresses;
  for (const auto& entry : udp::resolver{context}.resolve(host, "", udp::resolver::flags{})) {
    Address address = address_of(entry.endpoint());
    address.port = port;
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
  if (addresses.empty()) return lookup_error(host, "it has no address");
  return addresses;
} catch (const std::system_error& error) {
  return lookup_error(host, error.code().message());
}

struct Resolver::Lookup {
  std::optional<Result> result;
  std::atomic<bool> done = false;

  void finish(Result answer) {
    result = std::move(answer);
    done = true;
  }
};

Resolver::Resolver() : lookup_(std::make_shared<Lookup>()) {}

Resolver::Resolver(std::string_view host_and_port, LookUp look) : Resolver() {
  const auto parts = split_host_and_port(host_and_port);
  if (!parts || parts->port == 0) {
    lookup_->finish(Error{
        ErrorCode::invalid_argument,
        "The server \"" + std::string{host_and_port} +
            "\" is not a host and a port from 1 to 65535, like example.com:7777 or [::1]:7777."});
  } else if (const auto address = Address::parse(host_and_port)) {
    lookup_->finish(std::vector{*address});
  } else {
    start([look = std::move(look), host = std::string(parts->host), port = parts->port] {
      return look(host, port);
    });
  }
}

Resolver Resolver::for_nat64(const Address& ipv4, LookUp look) {
  Resolver resolver;
  resolver.start([ipv4, look = std::move(look)] { return translate(ipv4, look); });
  return resolver;
}

void Resolver::start(std::function<Result()> job) try {
  // The system's lookup cannot be cancelled, so nobody may ever have to wait for this thread.
  std::thread{[lookup = lookup_, job = std::move(job)] { lookup->finish(job()); }}.detach();
} catch (const std::system_error& error) {
  lookup_->finish(
      Error{ErrorCode::unreachable, "Could not look up the server: " + error.code().message()});
}

std::optional<Resolver::Result> Resolver::poll() const {
  return lookup_->done ? lookup_->result : std::nullopt;
}

}  // namespace backstep
