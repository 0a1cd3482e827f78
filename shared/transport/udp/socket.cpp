#include "transport/udp/socket.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

#include <asio/io_context.hpp>
#include <asio/ip/udp.hpp>
#include <asio/ip/v6_only.hpp>

namespace backstep {
namespace {

using asio::ip::udp;

/// Several frames of bulk at full speed. The system may grant less.
constexpr int buffer_size = 1 << 20;

/// Errors about earlier datagrams queue up among the new ones. This bounds one call's search.
constexpr int max_errors_per_receive = 64;

Address address_of(const udp::endpoint& endpoint) {
  const auto ip = endpoint.address();
  return ip.is_v4() ? Address::v4(ip.to_v4().to_bytes(), endpoint.port())
                    : Address::v6(ip.to_v6().to_bytes(), endpoint.port());
}

udp::endpoint endpoint_of(const Address& address, bool socket_is_v4) {
  if (socket_is_v4 && address.is_v4()) return {asio::ip::address_v4{address.ipv4()}, address.port};
  return {asio::ip::address_v6{address.ip}, address.port};
}

Error lookup_error(const std::string& host, const std::string& cause) {
  return {ErrorCode::unreachable, "Could not look up the server \"" + host + "\": " + cause + "."};
}

Resolver::Result look_up(const std::string& host, std::uint16_t port) try {
  asio::io_context context;
  std::vector<Address> addresses;
  for (const auto& entry :
       udp::resolver{context}.resolve(host, std::to_string(port), udp::resolver::numeric_service)) {
    const Address address = address_of(entry.endpoint());
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
  if (addresses.empty()) return lookup_error(host, "it has no address");
  return addresses;
} catch (const std::system_error& error) {
  return lookup_error(host, error.code().message());
}

}  // namespace

struct Socket::State {
  asio::io_context context;
  udp::socket socket{context};
  Address local;
  std::array<std::uint8_t, max_datagram_size + 1> received{};
};

Expected<Socket> Socket::open() {
  if (auto both_families = open(Address::v6({}, 0))) return both_families;
  return open(Address::v4({}, 0));
}

Expected<Socket> Socket::open(const Address& local) try {
  auto state = std::make_unique<State>();
  const udp::endpoint endpoint = endpoint_of(local, local.is_v4());
  state->socket.open(endpoint.protocol());
  if (!local.is_v4()) state->socket.set_option(asio::ip::v6_only{false});
  state->socket.set_option(udp::socket::receive_buffer_size{buffer_size});
  state->socket.set_option(udp::socket::send_buffer_size{buffer_size});
  state->socket.non_blocking(true);
  state->socket.bind(endpoint);
  state->local = address_of(state->socket.local_endpoint());
  return Socket{std::move(state)};
} catch (const std::system_error& error) {
  return Error{ErrorCode::io, "Could not open a UDP socket on " + to_string(local) + ": " +
                                  error.code().message() + "."};
}

Socket::Socket(std::unique_ptr<State> state) : state_(std::move(state)) {}
Socket::Socket(Socket&&) noexcept = default;
Socket& Socket::operator=(Socket&&) noexcept = default;
Socket::~Socket() = default;

void Socket::send(const Address& to, Bytes datagram) {
  std::error_code lost;
  state_->socket.send_to(asio::buffer(datagram.data(), datagram.size()),
                         endpoint_of(to, state_->local.is_v4()), 0, lost);
}

std::optional<Datagram> Socket::receive() {
  for (int errors = 0; errors < max_errors_per_receive; ++errors) {
    udp::endpoint from;
    std::error_code error;
    const std::size_t size =
        state_->socket.receive_from(asio::buffer(state_->received), from, 0, error);
    if (!error) return Datagram{address_of(from), {state_->received.data(), size}};
    if (error == asio::error::would_block) break;
    // Windows reports a dead peer's ICMP answer here, with datagrams waiting behind it.
  }
  return std::nullopt;
}

Address Socket::local_address() const { return state_->local; }

struct Resolver::Lookup {
  std::optional<Result> result;
  std::atomic<bool> done = false;

  void finish(Result answer) {
    result = std::move(answer);
    done = true;
  }
};

Resolver::Resolver(std::string_view host_and_port) : lookup_(std::make_shared<Lookup>()) {
  const auto parts = split_host_and_port(host_and_port);
  if (!parts || parts->port == 0) {
    lookup_->finish(Error{
        ErrorCode::invalid_argument,
        "The server \"" + std::string{host_and_port} +
            "\" is not a host and a port from 1 to 65535, like example.com:7777 or [::1]:7777."});
    return;
  }
  if (const auto address = Address::parse(host_and_port)) {
    lookup_->finish(std::vector{*address});
    return;
  }
  const std::string host{parts->host};
  try {
    // The system's lookup cannot be cancelled, so nobody may ever have to wait for this thread.
    std::thread{[lookup = lookup_, host, port = parts->port] {
      lookup->finish(look_up(host, port));
    }}.detach();
  } catch (const std::system_error& error) {
    lookup_->finish(lookup_error(host, error.code().message()));
  }
}

std::optional<Resolver::Result> Resolver::poll() const {
  return lookup_->done ? lookup_->result : std::nullopt;
}

}  // namespace backstep
