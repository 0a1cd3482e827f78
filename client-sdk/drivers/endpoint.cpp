#include "client-sdk/drivers/endpoint.hpp"

#include <algorithm>

#include "client-sdk/core/connection/destination.hpp"

namespace backstep {
namespace {

static_assert(Transport::max_datagram_size == max_datagram_size);

class TransportEndpoint final : public Endpoint {
 public:
  explicit TransportEndpoint(std::shared_ptr<Transport> transport)
      : routes_{{transport_end, std::move(transport)}} {}

  std::optional<Addresses> find_server() override { return std::vector{transport_end}; }

  void send(const Address& to, Bytes datagram) override {
    auto route = std::ranges::find(routes_, to, &Route::server);
    if (route == routes_.end()) route = add_route(to);
    route->last_use = ++sent_;
    if (route->transport) route->transport->send(datagram);
  }

  std::optional<Datagram> receive() override {
    for (const Route& route : routes_) {
      const std::size_t size = route.transport ? route.transport->receive(buffer_) : 0;
      if (size == 0) continue;
      // One that did not fit is handed on empty, to be counted and dropped like other damage.
      return Datagram{route.server, MutableBytes(buffer_).first(size <= buffer_.size() ? size : 0)};
    }
    return std::nullopt;
  }

 private:
  struct Route {
    Address server;
    std::shared_ptr<Transport> transport;  ///< Null if the game has no way there.
    std::uint64_t last_use = 0;
  };

  /// A client calls two servers at a time, besides the first.
  static constexpr std::size_t max_routes = 1 + 2 * max_server_addresses;

  std::vector<Route>::iterator add_route(const Address& server) {
    if (routes_.size() == max_routes)
      routes_.erase(
          std::ranges::min_element(routes_.begin() + 1, routes_.end(), {}, &Route::last_use));
    return routes_.insert(routes_.end(),
                          {server, routes_.front().transport->open(to_string(server))});
  }

  std::vector<Route> routes_;  ///< The game's own comes first.
  std::uint64_t sent_ = 0;
  std::array<std::uint8_t, max_datagram_size> buffer_{};
};

}  // namespace

std::unique_ptr<Endpoint> make_transport_endpoint(std::shared_ptr<Transport> transport) {
  return std::make_unique<TransportEndpoint>(std::move(transport));
}

}  // namespace backstep
