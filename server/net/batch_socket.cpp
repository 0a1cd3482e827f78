#include "server/net/batch_socket.hpp"

#include <cerrno>

#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/copy_bytes.hpp"

namespace backstep {
namespace {

/// The kernel doubles this, and charges about 800 bytes for a small datagram: so it is room for
/// 100 ms of 3,000 players.
constexpr int buffer_size = 8 << 20;

union SocketAddress {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

Address address_of(const SocketAddress& name) {
  return name.any.sa_family == AF_INET
             ? Address::v4(std::bit_cast<Address::V4>(name.v4.sin_addr), ntohs(name.v4.sin_port))
             : Address::v6(std::bit_cast<Address::V6>(name.v6.sin6_addr), ntohs(name.v6.sin6_port));
}

SocketAddress name_of(const Address& address, bool socket_is_v4) {
  if (socket_is_v4) {
    return {.v4 = {AF_INET, htons(address.port), std::bit_cast<in_addr>(address.ipv4())}};
  }
  return {.v6 = {AF_INET6, htons(address.port), 0, std::bit_cast<in6_addr>(address.ip)}};
}

template <class T>
bool set_option(const Descriptor& socket, int level, int name, const T& value) {
  return ::setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

Expected<Descriptor> bind_socket(const Address& address, bool shared) {
  const SocketAddress name = name_of(address, address.is_v4());
  Descriptor socket(::socket(name.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket && (address.is_v4() || set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0)) &&
      set_option(socket, SOL_SOCKET, SO_RCVBUF, buffer_size) &&
      set_option(socket, SOL_SOCKET, SO_SNDBUF, buffer_size) &&
      set_option(socket, SOL_SOCKET, SO_REUSEPORT, int{shared}) &&
      ::bind(socket.get(), &name.any, sizeof name) == 0) {
    return socket;
  }
  if (errno != EADDRINUSE) return system_failure("listen on " + to_string(address));
  return Error{ErrorCode::io, "the address " + to_string(address) +
                                  " is already in use: stop what holds that port, or --listen on "
                                  "another"};
}

/// The kernel runs this on each datagram, to choose a socket by the order of binding. For an index
/// that is out of range, it hashes the addresses.
bool steer_by_connection_id(const Descriptor& socket) {
  static_assert(is_connection_kind(1 << 2) && !is_connection_kind(2 << 2));
  std::array<sock_filter, 6> code{{
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0),
      BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 2),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 1, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, connection_id_offset),
      BPF_STMT(BPF_RET | BPF_A, 0),
  }};
  return set_option(socket, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF,
                    sock_fprog{code.size(), code.data()});
}

std::uint32_t memory_figure(const Descriptor& socket, std::size_t which) {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  ::getsockopt(socket.get(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[which];
}

}  // namespace

struct BatchSocket::Batch {
  Batch() {
    for (std::size_t i = 0; i < batch_size; ++i) {
      spans[i] = {bytes[i].data(), bytes[i].size()};
      headers[i].msg_hdr = {&names[i], sizeof names[i], &spans[i], 1};
    }
  }

  std::array<mmsghdr, batch_size> headers{};
  std::array<iovec, batch_size> spans{};
  std::array<SocketAddress, batch_size> names{};
  /// One byte more, so that a datagram that is too long looks it.
  std::array<std::array<std::uint8_t, max_datagram_size + 1>, batch_size> bytes{};
};

Expected<std::vector<BatchSocket>> BatchSocket::open(Address address, std::size_t workers) {
  // The first socket binds alone, and only then lets others share. Sharing from the start would
  // join another server's sockets without an error, and take half of its traffic.
  Expected<Descriptor> first = bind_socket(address, false);
  if (!first) return first.error();
  SocketAddress name{};
  socklen_t size = sizeof name;
  if (::getsockname(first->get(), &name.any, &size) != 0 ||
      !set_option(*first, SOL_SOCKET, SO_REUSEPORT, int{workers > 1})) {
    return system_failure("listen on " + to_string(address));
  }
  address = address_of(name);

  std::vector<BatchSocket> ports;
  ports.push_back({*std::move(first), address});
  while (ports.size() < workers) {
    Expected<Descriptor> next = bind_socket(address, true);
    if (!next) return next.error();
    ports.push_back({*std::move(next), address});
  }
  if (workers > 1 && !steer_by_connection_id(ports.front().socket_)) {
    return system_failure("share the port among threads (try --threads 1)");
  }
  return ports;
}

BatchSocket::BatchSocket(Descriptor socket, const Address& address)
    : socket_(std::move(socket)),
      address_(address),
      incoming_(std::make_unique<Batch>()),
      outgoing_(std::make_unique<Batch>()) {}

BatchSocket::BatchSocket(BatchSocket&&) noexcept = default;
BatchSocket::~BatchSocket() = default;

std::span<const Datagram> BatchSocket::receive() {
  const int got = ::recvmmsg(socket_.get(), incoming_->headers.data(), batch_size, 0, nullptr);
  const std::size_t count = std::max(got, 0);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t size = incoming_->headers[i].msg_len;
    received_[i] = {address_of(incoming_->names[i]), {incoming_->bytes[i].data(), size}};
    traffic_.bytes_received += size;
  }
  traffic_.datagrams_received += count;
  return {received_.data(), count};
}

void BatchSocket::send(const Address& to, Bytes datagram) {
  outgoing_->names[queued_] = name_of(to, address_.is_v4());
  outgoing_->spans[queued_].iov_len = datagram.size();
  copy_bytes(datagram, outgoing_->bytes[queued_]);
  ++traffic_.datagrams_sent;
  traffic_.bytes_sent += datagram.size();
  if (++queued_ == batch_size) flush();
}

void BatchSocket::flush() {
  for (std::size_t done = 0; done < queued_;) {
    const int sent = ::sendmmsg(socket_.get(), &outgoing_->headers[done],
                                static_cast<unsigned>(queued_ - done), 0);
    // An error is about the first datagram alone.
    traffic_.send_failures += sent > 0 ? 0 : 1;
    done += std::max(sent, 1);
  }
  queued_ = 0;
}

std::size_t BatchSocket::receive_buffer_size() const {
  return memory_figure(socket_, SK_MEMINFO_RCVBUF);
}

WorkerMetrics::Traffic BatchSocket::traffic() const {
  WorkerMetrics::Traffic traffic = traffic_;
  traffic.kernel_drops = memory_figure(socket_, SK_MEMINFO_DROPS);
  return traffic;
}

}  // namespace backstep
