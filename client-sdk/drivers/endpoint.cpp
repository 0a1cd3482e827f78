#include "client-sdk/drivers/endpoint.hpp"

#include "client-sdk/core/connection/destination.hpp"
#include "transport/udp/socket.hpp"

namespace backstep {
namespace {

static_assert(Transport::max_datagram_size == max_datagram_size);

class UdpEndpoint final : public Endpoint {
 public:
  UdpEndpoint(Socket socket, const std::string& server) : socket_(std::move(socket)) {
    if (!server.empty()) resolver_.emplace(server);
  }

  std::optional<Addresses> find_server() override {
    return resolver_ ? resolver_->poll() : Addresses(std::vector<Address>{});
  }
  void send(const Address& to, Bytes datagram) override { socket_.send(to, datagram); }
  std::optional<Datagram> receive() override { return socket_.receive(); }

 private:
  Socket socket_;
  std::optional<Resolver> resolver_;
};

class TransportEndpoint final : public Endpoint {
 public:
  explicit TransportEndpoint(std::shared_ptr<Transport> transport)
      : transport_(std::move(transport)) {}

  std::optional<Addresses> find_server() override { return std::vector{transport_end}; }
  void send(const Address& /*to*/, Bytes datagram) override { transport_->send(datagram); }

  std::optional<Datagram> receive() override {
    const std::size_t size = transport_->receive(buffer_);
    if (size == 0) return std::nullopt;
    // One that did not fit is handed on empty, to be counted and dropped like other damage.
    return Datagram{transport_end, MutableBytes(buffer_).first(size <= buffer_.size() ? size : 0)};
  }

 private:
  std::shared_ptr<Transport> transport_;
  std::array<std::uint8_t, max_datagram_size> buffer_{};
};

}  // namespace

Expected<std::unique_ptr<Endpoint>> make_udp_endpoint(const std::string& server) {
  Expected<Socket> socket = Socket::open();
  if (!socket) return socket.error();
  return {std::make_unique<UdpEndpoint>(*std::move(socket), server)};
}

std::unique_ptr<Endpoint> make_transport_endpoint(std::shared_ptr<Transport> transport) {
  return std::make_unique<TransportEndpoint>(std::move(transport));
}

}  // namespace backstep
