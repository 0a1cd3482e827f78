#pragma once

#include <array>
#include <memory>
#include <vector>

#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>

#include "server/http/server/request_screen.hpp"

// All of this belongs to the server's one thread.

namespace backstep {

class ConnectionTable;

/// One caller's socket, beneath RESTinio. It passes on only the bytes that its RequestScreen has
/// allowed, sends the screen's refusals itself, and closes when a phase outlasts its deadline.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  using Socket = asio::ip::tcp::socket;
  using ReadHandler = std::function<void(const std::error_code&, std::size_t)>;

  enum class Phase : std::uint8_t { accepted, head, body, handling, writing, lingering, closed };

  HttpConnection(ConnectionTable& table, Socket socket, Address peer);

  /// As a socket's async_read_some(), but never past the end of a request. If the connection closes
  /// first, `handler` is destroyed without a call.
  void read(asio::mutable_buffer into, ReadHandler handler);
  /// Says that the response is about to be written to socket().
  void begin_writing();
  /// Lets a response that is owed go out by `deadline`, and otherwise closes at once.
  void finish_by(Instant deadline);
  void close();

  Socket& socket() { return socket_; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Instant phase_began() const { return phase_began_; }

 private:
  void enter(Phase phase, Duration limit);
  void set_deadline(Instant deadline);
  void receive(asio::mutable_buffer into, ReadHandler handler);
  void screen(asio::mutable_buffer into, ReadHandler handler);
  void refuse();
  void discard_input();
  /// A completion handler that calls `next` with the size, unless the connection is lost.
  template <class Next>
  auto then(Next next);

  ConnectionTable& table_;
  const HttpLimits& limits_;
  Socket socket_;
  asio::steady_timer timer_;
  RequestScreen screen_;
  Phase phase_ = Phase::accepted;
  Instant phase_began_;
  Instant finish_by_ = never;
  std::array<char, 16 << 10> input_{};
  std::string_view unread_;  ///< The part of `input_` that the screen has yet to see.
  std::string refusal_;
};

/// A server's open connections, of which it keeps a bounded number.
class ConnectionTable {
 public:
  ConnectionTable(const HttpLimits& limits, HttpGate gate);

  /// Null if the table is full, and every connection waits for the server's own answer.
  std::shared_ptr<HttpConnection> add(HttpConnection::Socket socket, Address peer);
  void remove(const HttpConnection& connection);
  /// As HttpConnection::finish_by(), for each.
  void finish_by(Instant deadline);

  ScreenRules& rules() { return rules_; }

 private:
  bool evict();

  ScreenRules rules_;
  std::size_t capacity_;
  std::vector<std::shared_ptr<HttpConnection>> open_;
};

}  // namespace backstep
