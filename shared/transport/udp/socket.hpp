#pragma once

#include <memory>
#include <optional>

#include <backstep/error.hpp>

#include "transport/datagram.hpp"

namespace backstep {

/// A UDP socket that never blocks and never throws. For one thread at a time.
class Socket final : public DatagramSink {
 public:
  /// A client's socket, on a free port. It reaches IPv4, and IPv6 where the machine has it.
  static Expected<Socket> open();

  /// A socket on one address; port 0 picks a free one.
  static Expected<Socket> open(const Address& local);

  Socket(Socket&&) noexcept;
  Socket& operator=(Socket&&) noexcept;
  ~Socket() override;

  /// A datagram that cannot be sent is lost, like any other.
  void send(const Address& to, Bytes datagram) override { send_if_routable(to, datagram); }
  /// The same, but false if the machine has no route to that address.
  bool send_if_routable(const Address& to, Bytes datagram);

  /// The next waiting datagram, valid until the next receive. One that is too long for the
  /// protocol is cut to max_datagram_size + 1 bytes, or on Windows to none.
  std::optional<Datagram> receive();

  [[nodiscard]] Address local_address() const;

 private:
  struct State;
  explicit Socket(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace backstep
