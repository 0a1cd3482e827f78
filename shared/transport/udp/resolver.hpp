#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/error.hpp>

#include "transport/address.hpp"

namespace backstep {

/// The addresses of a host, each with `port`: at least one, or else the error. It may take seconds.
using LookUp =
    std::function<Expected<std::vector<Address>>(const std::string& host, std::uint16_t port)>;

/// The LookUp of the system's resolver.
Expected<std::vector<Address>> look_up(const std::string& host, std::uint16_t port);

/// Finds addresses without ever blocking its caller. The work is done on a thread of its own, which
/// a destroyed Resolver leaves to finish alone.
class Resolver {
 public:
  using Result = Expected<std::vector<Address>>;

  /// Looks up "host:port", "192.0.2.1:7777" or "[::1]:7777". A numeric address is answered at once.
  explicit Resolver(std::string_view host_and_port, LookUp look = look_up);

  /// Finds the IPv6 addresses by which this network's NAT64 leads to an IPv4 address. There are
  /// none on a network without one.
  static Resolver for_nat64(const Address& ipv4, LookUp look = look_up);

  /// Nothing until the answer is in.
  [[nodiscard]] std::optional<Result> poll() const;

 private:
  struct Lookup;

  Resolver();
  void start(std::function<Result()> job);

  std::shared_ptr<Lookup> lookup_;
};

}  // namespace backstep
