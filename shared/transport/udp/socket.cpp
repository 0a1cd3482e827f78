#include "transport/udp/socket.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/udp.hpp>
#include <asio/ip/v6_only.hpp>

#include "transport/udp/asio_address.hpp"

namespace backstep {
namespace {

using asio::ip::udp;

/// Several frames of bulk at full speed. The system may grant less.
constexpr int buffer_size = 1 << 20;

/// Errors about earlier datagrams queue up among the new ones. This bounds one call's search.
constexpr int max_errors_per_receive = 64;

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

bool Socket::send_if_routable(const Address& to, Bytes datagram) {
  std::error_code error;
  state_->socket.send_to(asio::buffer(datagram.data(), datagram.size()),
                         endpoint_of(to, state_->local.is_v4()), 0, error);
  return error != asio::error::network_unreachable && error != asio::error::host_unreachable &&
         error != asio::error::address_family_not_supported &&
         error != std::errc::address_not_available;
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

}  // namespace backstep
