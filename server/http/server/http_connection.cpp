#include "server/http/server/http_connection.hpp"

#include <algorithm>
#include <tuple>

#include <asio/post.hpp>
#include <asio/write.hpp>
#include <sys/resource.h>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using Phase = HttpConnection::Phase;
using Stage = RequestScreen::Stage;

constexpr std::string_view continue_text = "HTTP/1.1 100 Continue\r\n\r\n";

std::string closing_response_text(const HttpResponse& response, bool with_body) {
  std::string text = "HTTP/1.1 " + std::to_string(response.status) + ' ';
  text.append(reason_phrase(response.status)).append("\r\n");
  HttpHeaders headers = response.headers;
  headers.emplace_back("Connection", "close");
  headers.emplace_back("Content-Type", response.content_type);
  headers.emplace_back("Content-Length", std::to_string(response.body.size()));
  for (const auto& [name, value] : headers) {
    text.append(name).append(": ").append(value).append("\r\n");
  }
  return text.append("\r\n").append(with_body ? response.body : "");
}

/// The rest are for replays and results, which must never lack one.
std::size_t descriptors_to_spare() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<std::size_t>(limit.rlim_cur / 4);
}

/// The least is evicted first. Only a caller that passed the gate can be sending a body, so it
/// outranks those that anyone could be.
std::pair<int, Instant> claim_to_stay(const std::shared_ptr<HttpConnection>& connection) {
  switch (connection->phase()) {
    case Phase::handling:
      return {2, connection->phase_began()};
    case Phase::body:
      return {1, connection->phase_began()};
    default:
      return {0, connection->phase_began()};
  }
}

}  // namespace

HttpConnection::HttpConnection(ConnectionTable& table, Socket socket, Address peer)
    : table_(table),
      limits_(table.rules().limits),
      socket_(std::move(socket)),
      timer_(socket_.get_executor()),
      screen_(table.rules(), peer) {}

template <class Next>
auto HttpConnection::then(Next next) {
  return [self = shared_from_this(), next = std::move(next)](const std::error_code& error,
                                                             std::size_t size) mutable {
    if (error) self->close();
    if (self->phase_ != Phase::closed) next(size);
  };
}

void HttpConnection::read(asio::mutable_buffer into, ReadHandler handler) {
  if (phase_ == Phase::closed) return;
  // RESTinio reads no further request until it has written the last one's response.
  if (phase_ == Phase::accepted || phase_ == Phase::writing) {
    if (finish_by_ != never) return close();
    screen_.reset();
    enter(Phase::head, limits_.head_time);
  }
  receive(into, std::move(handler));
}

void HttpConnection::receive(asio::mutable_buffer into, ReadHandler handler) {
  auto received = then([this, into, handler = std::move(handler)](std::size_t size) mutable {
    if (unread_.empty()) unread_ = {input_.data(), size};
    screen(into, std::move(handler));
  });
  if (unread_.empty()) return socket_.async_read_some(asio::buffer(input_), std::move(received));
  asio::post(socket_.get_executor(),
             [received = std::move(received)]() mutable { received({}, 0); });
}

void HttpConnection::screen(asio::mutable_buffer into, ReadHandler handler) {
  const std::size_t size = screen_.feed(unread_.substr(0, into.size()));
  if (screen_.stage() == Stage::refused) return refuse();
  unread_.copy(static_cast<char*>(into.data()), size);
  unread_.remove_prefix(size);

  if (screen_.stage() == Stage::complete) {
    enter(Phase::handling, limits_.handling_time);
  } else if (screen_.stage() == Stage::body && phase_ == Phase::head) {
    enter(Phase::body, limits_.body_time);
    if (screen_.expects_continue()) {
      const auto go_on = [size, handler = std::move(handler)](std::size_t) { handler({}, size); };
      return asio::async_write(socket_, asio::buffer(continue_text), then(go_on));
    }
  }
  handler({}, size);
}

void HttpConnection::refuse() {
  refusal_ = closing_response_text(screen_.refusal(), screen_.head().method != "HEAD");
  screen_.reset();
  enter(Phase::lingering, limits_.linger_time);
  asio::async_write(socket_, asio::buffer(refusal_), then([this](std::size_t) {
                      std::error_code ignored;
                      std::ignore = socket_.shutdown(Socket::shutdown_send, ignored);
                      discard_input();
                    }));
}

/// Closing a socket that has unread input resets it, and the caller could then miss the refusal.
void HttpConnection::discard_input() {
  socket_.async_read_some(asio::buffer(input_), then([this](std::size_t) { discard_input(); }));
}

void HttpConnection::begin_writing() {
  if (phase_ == Phase::handling) enter(Phase::writing, limits_.write_time);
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
  screen_.reset();
  table_.remove(*this);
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

ConnectionTable::ConnectionTable(const HttpLimits& limits, HttpGate gate)
    : rules_{limits, std::move(gate)},
      capacity_(std::min(limits.connections, descriptors_to_spare())) {}

std::shared_ptr<HttpConnection> ConnectionTable::add(HttpConnection::Socket socket, Address peer) {
  if (open_.size() >= capacity_ && !evict()) return nullptr;
  return open_.emplace_back(std::make_shared<HttpConnection>(*this, std::move(socket), peer));
}

void ConnectionTable::remove(const HttpConnection& connection) {
  std::erase_if(open_, [&](const auto& open) { return open.get() == &connection; });
}

void ConnectionTable::finish_by(Instant deadline) {
  const auto all = open_;  // Closing one removes it.
  for (const auto& connection : all) connection->finish_by(deadline);
}

bool ConnectionTable::evict() {
  const std::shared_ptr<HttpConnection> weakest = std::ranges::min(open_, {}, claim_to_stay);
  if (weakest->phase() == Phase::handling) return false;
  weakest->close();
  return true;
}

}  // namespace backstep
