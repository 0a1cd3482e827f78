#pragma once

#include <optional>

#include "client-sdk/core/timing/link_estimate.hpp"
#include "transport/handshake/dialer.hpp"

namespace backstep {

/// A client's second connection, to the server that its room is about to move to. It learns that
/// server's clock and gets the same inputs as the first, so it can take its place between two
/// ticks.
class Standby {
 public:
  /// The Handover counts as the connection's first Welcome, and as its first Schedule.
  static constexpr std::uint32_t generation = 1;

  Standby(ServerAddresses server, Dialer dialer, Instant now)
      : server_(std::move(server)), dialer_(std::move(dialer)), began_(now) {}

  /// Nothing if the datagram is not for it. Otherwise any unreliable payload, inside the datagram.
  std::optional<Bytes> receive(const Address& from, MutableBytes datagram, Instant now);
  void flush(Instant now, DatagramSink& sink);

  /// Whether it is time to say hello, which is so once.
  bool take_hello_due();
  /// Whether the server has the Hello, which is also said once.
  bool take_readiness();
  /// Whether the move has come to nothing, as far as this connection goes.
  [[nodiscard]] bool has_failed(Instant now) const;

  [[nodiscard]] const ServerAddresses& server() const { return server_; }
  /// Null until the handshake is done.
  Connection* connection() { return connection_ ? &*connection_ : nullptr; }
  LinkEstimate& link() { return link_; }

 private:
  enum class Stage : std::uint8_t { measuring, greeting, ready };

  ServerAddresses server_;
  Dialer dialer_;
  Instant began_;
  std::optional<Connection> connection_;
  LinkEstimate link_;
  Stage stage_ = Stage::measuring;
};

}  // namespace backstep
