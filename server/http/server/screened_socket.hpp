#pragma once

#include <tuple>

#include "server/http/server/http_connection.hpp"

namespace backstep {

/// Gives an HttpConnection the shape that RESTinio asks of a `stream_socket_t`.
class ScreenedSocket {
 public:
  using executor_type = HttpConnection::Socket::executor_type;

  explicit ScreenedSocket(std::shared_ptr<HttpConnection> connection)
      : connection_(std::move(connection)) {}

  executor_type get_executor() { return connection_->socket().get_executor(); }
  auto& lowest_layer() { return connection_->socket().lowest_layer(); }
  [[nodiscard]] bool is_open() const { return connection_->socket().is_open(); }

  void async_read_some(asio::mutable_buffer into, HttpConnection::ReadHandler handler) {
    connection_->read(into, std::move(handler));
  }

  template <class Buffers, class Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    connection_->begin_writing();
    connection_->socket().async_write_some(buffers, std::forward<Handler>(handler));
  }

  void cancel(std::error_code& error) { std::ignore = connection_->socket().cancel(error); }
  void shutdown(asio::socket_base::shutdown_type how, std::error_code& error) {
    std::ignore = connection_->socket().shutdown(how, error);
  }
  void close() { connection_->close(); }

  // RESTinio's hooks for TLS, of which there is none.

  friend void prepare_connection_and_start_read(ScreenedSocket& /*socket*/, auto& /*connection*/,
                                                auto start_reading, auto /*fail*/) {
    start_reading();
  }
  friend std::nullptr_t make_tls_socket_pointer_for_state_listener(ScreenedSocket& /*socket*/) {
    return nullptr;
  }

 private:
  std::shared_ptr<HttpConnection> connection_;
};

}  // namespace backstep
