#pragma once

#include <array>
#include <memory>
#include <vector>

#include <asio/ip/tcp.hpp>
#include <asio/steady_timer.hpp>

#include "server/http/server/http_codec.hpp"

// All of this belongs to the server's one thread.

namespace backstep {

class HttpConnection;

/// What the connections of one server share.
struct ConnectionContext {
  RequestRules rules;
  /// Takes a whole request. Its connection then waits for respond().
  std::function<void(HttpRequest, std::weak_ptr<HttpConnection>)> handle;
  /// Each is listed from start() to close().
  std::vector<HttpConnection*> open;
};

/// One caller's socket. It reads a request, writes the response, and only then reads the next. It
/// closes when a phase outlasts its deadline, and its timer keeps it alive until then.
class HttpConnection : public std::enable_shared_from_this<HttpConnection> {
 public:
  using Socket = asio::ip::tcp::socket;

  enum class Phase : std::uint8_t { head, body, handling, writing, lingering, closed };

  HttpConnection(ConnectionContext& context, Socket socket, Address peer);

  void start();
  void respond(HttpResponse response);
  /// Lets a response that is owed go out by `deadline`, and otherwise closes at once.
  void finish_by(Instant deadline);
  void close();

  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] Instant phase_began() const { return phase_began_; }

 private:
  /// What follows a read or a write, given its size.
  using Step = std::function<void(std::size_t)>;

  void begin_request();
  void read();
  void parse(std::string_view bytes);
  void refuse();
  void discard_input();
  void write(HttpResponse response, bool keep_alive, Step next);
  void enter(Phase phase, Duration limit);
  void set_deadline(Instant deadline);
  /// A completion handler that takes the next step, unless the connection is lost.
  auto then(Step next);

  ConnectionContext& context_;
  const HttpLimits& limits_;
  Socket socket_;
  asio::steady_timer timer_;
  RequestParser parser_;
  Phase phase_ = Phase::head;
  Instant phase_began_;
  Instant finish_by_ = never;
  std::array<char, 16 << 10> input_{};
};

}  // namespace backstep
