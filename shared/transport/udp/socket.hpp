#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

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
  void send(const Address& to, Bytes datagram) override;

  /// The next waiting datagram, valid until the next receive. One that is too long for the
  /// protocol is cut to max_datagram_size + 1 bytes, or on Windows to none.
  std::optional<Datagram> receive();

  [[nodiscard]] Address local_address() const;

 private:
  struct State;
  explicit Socket(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// Looks up "host:port", "192.0.2.1:7777" or "[::1]:7777" without ever blocking its caller. A name
/// is looked up on a thread of its own, which a destroyed Resolver leaves to finish alone.
class Resolver {
 public:
  using Result = Expected<std::vector<Address>>;

  explicit Resolver(std::string_view host_and_port);

  /// Nothing until the answer is in; then at least one address, or the error. A numeric address
  /// is answered at once.
  [[nodiscard]] std::optional<Result> poll() const;

 private:
  struct Lookup;

  std::shared_ptr<Lookup> lookup_;
};

}  // namespace backstep
