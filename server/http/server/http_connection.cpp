#include "server/http/server/http_connection.hpp"

#include <algorithm>
#include <tuple>

#include <asio/write.hpp>

#include "server/platform/clock.hpp"

namespace backstep {

HttpConnection::HttpConnection(ConnectionContext& context, Socket socket, Address peer)
    : context_(context),
      limits_(context.rules.limits),
      socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      parser_(context.rules, peer) {}

auto HttpConnection::then(Step next) {
  return [self = shared_from_this(), next = std::move(next)](const std::error_code& error,
                                                             std::size_t size) {
    if (error) self->close();
    if (self->phase_ != Phase::closed) next(size);
  };
}

void HttpConnection::start() {
  context_.open.push_back(this);
  begin_request();
}

void HttpConnection::begin_request() {
  enter(Phase::head, limits_.head_time);
  parse({});  // It may have come with the last one.
}

void HttpConnection::read() {
  socket_.async_read_some(asio::buffer(input_),
                          then([this](std::size_t size) { parse({input_.data(), size}); }));
}

void HttpConnection::parse(std::string_view bytes) {
  using Stage = RequestParser::Stage;
  constexpr std::string_view go_on = "HTTP/1.1 100 Continue\r\n\r\n";
  switch (parser_.feed(bytes)) {
    case Stage::head:
      return read();
    case Stage::body:
      if (phase_ == Phase::body) return read();
      enter(Phase::body, limits_.body_time);
      if (!parser_.expects_continue()) return read();
      return asio::async_write(socket_, asio::buffer(go_on), then([this](std::size_t) { read(); }));
    case Stage::complete:
      enter(Phase::handling, limits_.handling_time);
      return context_.handle(parser_.take_request(), weak_from_this());
    case Stage::refused:
      return refuse();
  }
}

void HttpConnection::respond(HttpResponse response) {
  if (phase_ != Phase::handling) return;
  enter(Phase::writing, limits_.write_time);
  write(std::move(response), parser_.keeps_alive(), [this](std::size_t) {
    if (!parser_.keeps_alive() || finish_by_ != never) return close();
    parser_.reset();
    begin_request();
  });
}

void HttpConnection::refuse() {
  enter(Phase::lingering, limits_.linger_time);
  write(parser_.refusal(), false, [this](std::size_t) {
    std::error_code ignored;
    std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
    discard_input();
  });
  parser_.reset();
}

/// Closing a socket that has unread input resets it, and the caller could then miss the refusal.
void HttpConnection::discard_input() {
  socket_.async_read_some(asio::buffer(input_), then([this](std::size_t) { discard_input(); }));
}

void HttpConnection::write(HttpResponse response, bool keep_alive, Step next) {
  const auto parts = std::make_shared<std::array<std::string, 2>>();
  auto& [head, body] = *parts;
  head = response_head(response, keep_alive);
  if (parser_.wants_response_body()) body = std::move(response.body);
  asio::async_write(socket_, std::array{asio::buffer(head), asio::buffer(body)},
                    then([parts, next = std::move(next)](std::size_t size) { next(size); }));
}

void HttpConnection::finish_by(Instant deadline) {
  if (phase_ != Phase::handling && phase_ != Phase::writing) return close();
  finish_by_ = deadline;
  set_deadline(timer_.expiry());
}

void HttpConnection::close() {
  if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
  std::error_code ignored;
  std::ignore = socket_.close(ignored);
  timer_.cancel();
  parser_.reset();
  std::erase(context_.open, this);
}

void HttpConnection::enter(Phase phase, Duration limit) {
  phase_ = phase;
  phase_began_ = steady_now();
  set_deadline(phase_began_ + limit);
}

void HttpConnection::set_deadline(Instant deadline) {
  timer_.expires_at(std::min(deadline, finish_by_));
  timer_.async_wait([self = shared_from_this()](const std::error_code&) {
    // A wait that has already ended cannot be cancelled, so only the clock can tell.
    if (steady_now() >= self->timer_.expiry()) self->close();
  });
}

}  // namespace backstep
