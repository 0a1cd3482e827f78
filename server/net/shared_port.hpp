#pragma once

#include <vector>

#include "base/posix/descriptor.hpp"
#include "transport/datagram.hpp"

namespace backstep {

/// The server's UDP port, as a socket for each worker's number. The kernel hands a connection's
/// datagrams to the socket that its id names, and all others to the first. It knows sockets by the
/// order of their binding, so none is closed before the port is.
class SharedPort {
 public:
  static Expected<SharedPort> open(Address address);

  /// With the real port.
  [[nodiscard]] const Address& address() const { return address_; }
  /// Another descriptor of the socket of that number, which is below `worker_numbers`.
  Expected<Descriptor> socket(std::uint32_t number);

  /// What the kernel granted each socket, in bytes.
  [[nodiscard]] std::size_t receive_buffer_size() const;
  /// How many datagrams have found a socket's buffer full.
  [[nodiscard]] std::uint64_t kernel_drops() const;

 private:
  SharedPort() = default;

  Address address_;
  std::vector<Descriptor> sockets_;
};

}  // namespace backstep
