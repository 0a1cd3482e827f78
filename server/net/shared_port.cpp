#include "server/net/shared_port.hpp"

#include <cerrno>

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

#include "server/net/socket_address.hpp"

namespace backstep {
namespace {

/// The kernel doubles this, and charges about 800 bytes for a small datagram: so it is room for
/// 100 ms of 3,000 players.
constexpr int buffer_size = 8 << 20;

template <class T>
bool set_option(const Descriptor& socket, int level, int name, const T& value) {
  return ::setsockopt(socket.get(), level, name, &value, sizeof value) == 0;
}

/// Has the kernel say which of the machine's addresses each datagram was sent to.
bool note_called_addresses(const Descriptor& socket, const Address& address) {
  return address.is_v4() ? set_option(socket, IPPROTO_IP, IP_PKTINFO, 1)
                         : set_option(socket, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
}

Expected<Descriptor> bind_socket(const Address& address, bool shared) {
  const SocketAddress name = name_of(address, address.is_v4());
  Descriptor socket(::socket(name.any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (socket && (address.is_v4() || set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0)) &&
      (!address.is_unspecified() || note_called_addresses(socket, address)) &&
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

/// The kernel runs this on each datagram, to choose a socket. For a number that has none, it hashes
/// the addresses.
bool steer_by_connection_id(const Descriptor& socket) {
  static_assert(is_connection_kind(1 << 2) && !is_connection_kind(2 << 2));
  std::array<sock_filter, 11> code{{
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, 0),
      BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 2),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 1, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, 0),
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, connection_id_offset + 1),
      BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 8),
      BPF_STMT(BPF_MISC | BPF_TAX, 0),
      BPF_STMT(BPF_LD | BPF_B | BPF_ABS, connection_id_offset),
      BPF_STMT(BPF_ALU | BPF_OR | BPF_X, 0),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, worker_numbers - 1),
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

Expected<SharedPort> SharedPort::open(Address address) {
  // The first socket binds alone, and only then lets others share. Sharing from the start would
  // join another server's sockets without an error, and take half of its traffic.
  Expected<Descriptor> first = bind_socket(address, false);
  if (!first) return first.error();
  SocketAddress name{};
  socklen_t size = sizeof name;
  if (::getsockname(first->get(), &name.any, &size) != 0 ||
      !set_option(*first, SOL_SOCKET, SO_REUSEPORT, 1)) {
    return system_failure("listen on " + to_string(address));
  }
  SharedPort port;
  port.address_ = address_of(name);
  port.sockets_.push_back(*std::move(first));
  // The kernel takes the steering only once there is a choice.
  if (const Expected<Descriptor> second = port.socket(1); !second) return second.error();
  if (!steer_by_connection_id(port.sockets_.front()))
    return system_failure("share the port among workers");
  return port;
}

Expected<Descriptor> SharedPort::socket(std::uint32_t number) {
  while (sockets_.size() <= number) {
    Expected<Descriptor> next = bind_socket(address_, true);
    if (!next) return next.error();
    sockets_.push_back(*std::move(next));
  }
  Descriptor copy(::fcntl(sockets_[number].get(), F_DUPFD_CLOEXEC, 0));
  if (!copy) return system_failure("share the port among workers");
  return copy;
}

std::size_t SharedPort::receive_buffer_size() const {
  return memory_figure(sockets_.front(), SK_MEMINFO_RCVBUF);
}

std::uint64_t SharedPort::kernel_drops() const {
  std::uint64_t drops = 0;
  for (const Descriptor& socket : sockets_) drops += memory_figure(socket, SK_MEMINFO_DROPS);
  return drops;
}

}  // namespace backstep
