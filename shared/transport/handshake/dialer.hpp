#pragma once

#include <optional>
#include <vector>

#include "transport/connection/connection.hpp"
#include "transport/handshake/handshake.hpp"
#include "transport/handshake/token.hpp"

namespace backstep {

/// The client's side of the handshake. It tries for ever: the caller decides when to give up.
class Dialer {
 public:
  /// Calls all of `servers`, which are addresses of one server (the first 256 are used), and
  /// goes on with the first to answer. `entropy` must outlive the Dialer.
  Dialer(Token token, std::vector<Address> servers, Entropy& entropy, Instant now,
         Redial redial = {}, GameTag game = {});

  /// Sends what is due.
  void flush(Instant now, DatagramSink& sink);

  /// When flush next has something to do.
  [[nodiscard]] Instant deadline() const { return next_send_; }

  /// Whether a server has answered, though it may not have let the client in.
  [[nodiscard]] bool is_answered() const { return is_answered_; }

  /// Whether it is responding to a challenge, which is good only from the address that got it.
  [[nodiscard]] bool is_responding() const { return attempt_.has_value(); }

  /// Takes any datagram, and may overwrite it. Once it has given a Connection, the Dialer is spent.
  /// If the server refused the client, that Connection is already closed, with the reason.
  std::optional<Connection> receive(const Address& from, MutableBytes datagram, Instant now);

 private:
  /// A challenge that has been taken up, and the connection that it will become.
  struct Attempt {
    Buffer response;
    Connection connection;
    Instant abandon_at;
  };

  void send_requests(DatagramSink& sink);
  void take_challenge(MutableBytes datagram, Instant now);

  Token token_;
  std::vector<Address> servers_;
  Entropy* entropy_;
  handshake::ClientPart part_;
  std::optional<Attempt> attempt_;
  bool is_answered_ = false;
  std::size_t next_server_ = 0;
  Duration patience_;
  Instant next_send_;
};

}  // namespace backstep
