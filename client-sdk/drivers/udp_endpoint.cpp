#include "client-sdk/drivers/udp_endpoint.hpp"

#include <algorithm>

namespace backstep {
namespace {

class UdpEndpoint final : public Endpoint {
 public:
  UdpEndpoint(Socket socket, std::string server, Network network)
      : socket_(std::move(socket)), server_(std::move(server)), network_(std::move(network)) {
    if (!server_.empty()) resolver_.emplace(server_, network_.look_up);
  }

  std::optional<Addresses> find_server() override {
    return resolver_ ? resolver_->poll() : Addresses(std::vector<Address>{});
  }

  bool renew() override {
    if (Expected<Socket> socket = network_.open_socket()) socket_ = *std::move(socket);
    // A lookup that is still under way is left to finish, or a slow one never would.
    std::erase_if(translations_,
                  [](const Translation& it) { return it.lookup.poll().has_value(); });
    if (resolver_ && resolver_->poll()) resolver_.emplace(server_, network_.look_up);
    return resolver_.has_value();
  }

  void send(const Address& to, Bytes datagram) override {
    if (socket_.send_if_routable(to, datagram) || !to.is_v4()) return;
    if (const std::optional<Address> translated = translate(to))
      socket_.send(*translated, datagram);
  }

  std::optional<Datagram> receive() override {
    std::optional<Datagram> datagram = socket_.receive();
    for (const Translation& translation : translations_) {
      if (datagram && datagram->address == translation.ipv6) datagram->address = translation.ipv4;
    }
    return datagram;
  }

 private:
  struct Translation {
    Address ipv4;
    Resolver lookup;
    std::optional<Address> ipv6;
  };

  /// As many as a token can list.
  static constexpr std::size_t max_translations = 32;

  /// Nothing while it is being looked up, or if there is none.
  std::optional<Address> translate(const Address& ipv4) {
    const auto known = std::ranges::find(translations_, ipv4, &Translation::ipv4);
    if (known == translations_.end()) {
      if (translations_.size() < max_translations)
        translations_.push_back({ipv4, Resolver::for_nat64(ipv4, network_.look_up)});
      return std::nullopt;
    }
    if (known->ipv6) return known->ipv6;
    const std::optional<Addresses> found = known->lookup.poll();
    if (found && *found && !(*found)->empty()) known->ipv6 = (*found)->front();
    return known->ipv6;
  }

  Socket socket_;
  std::vector<Translation> translations_;
  std::string server_;
  Network network_;
  std::optional<Resolver> resolver_;
};

}  // namespace

Expected<std::unique_ptr<Endpoint>> make_udp_endpoint(std::string server, Network network) {
  Expected<Socket> socket = network.open_socket();
  if (!socket) return socket.error();
  return {std::make_unique<UdpEndpoint>(*std::move(socket), std::move(server), std::move(network))};
}

}  // namespace backstep
