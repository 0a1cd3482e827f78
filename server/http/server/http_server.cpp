#include "server/http/server/http_server.hpp"

#include <algorithm>
#include <atomic>
#include <thread>
#include <tuple>

#include <asio/io_context.hpp>
#include <asio/ip/v6_only.hpp>
#include <asio/post.hpp>
#include <sys/resource.h>

#include "server/http/server/http_connection.hpp"
#include "server/platform/clock.hpp"
#include "server/platform/job_thread.hpp"

namespace backstep {
namespace {

using asio::ip::tcp;

constexpr Duration accept_retry_delay = std::chrono::milliseconds{100};

tcp::endpoint endpoint_of(const Address& address) {
  if (address.is_v4()) return {asio::ip::address_v4(address.ipv4()), address.port};
  return {asio::ip::address_v6(address.ip), address.port};
}

Address address_of(const tcp::endpoint& endpoint) {
  const asio::ip::address ip = endpoint.address();
  if (ip.is_v4()) return Address::v4(ip.to_v4().to_bytes(), endpoint.port());
  return Address::v6(ip.to_v6().to_bytes(), endpoint.port());
}

/// The rest are for replays and results, which must never lack one.
std::size_t descriptors_to_spare() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<std::size_t>(limit.rlim_cur / 4);
}

/// The least is evicted first. Only a caller that passed the gate can be sending a body, so it
/// outranks those that anyone could be.
std::pair<int, Instant> claim_to_stay(const HttpConnection* connection) {
  switch (connection->phase()) {
    case HttpConnection::Phase::handling:
      return {2, connection->phase_began()};
    case HttpConnection::Phase::body:
      return {1, connection->phase_began()};
    default:
      return {0, connection->phase_began()};
  }
}

/// What the copies of one HttpResponder share. It carries a response from any thread to the
/// server's, and may outlive both the connection and the server.
class Reply {
 public:
  Reply(std::weak_ptr<asio::io_context> io, std::weak_ptr<HttpConnection> connection)
      : io_(std::move(io)), connection_(std::move(connection)) {}
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  ~Reply() { fail(); }

  void fail() {
    if (!sent_) send(plain_failure(500, "the server failed to answer"));
  }

  void send(HttpResponse response) {
    const std::shared_ptr<asio::io_context> io = io_.lock();
    if (sent_.exchange(true) || !io) return;
    asio::post(*io, [weak = connection_, response = std::move(response)]() mutable {
      if (const auto connection = weak.lock()) connection->respond(std::move(response));
    });
  }

 private:
  std::weak_ptr<asio::io_context> io_;
  std::weak_ptr<HttpConnection> connection_;
  std::atomic<bool> sent_ = false;
};

}  // namespace

class HttpServer::Loop {
 public:
  Loop(HttpGate gate, Handler handler, const HttpLimits& limits)
      : handler_(std::move(handler)),
        capacity_(std::min(limits.connections, descriptors_to_spare())),
        context_{.rules = {limits, std::move(gate)},
                 .handle = std::bind_front(&Loop::handle, this)} {}

  ~Loop() {
    if (!thread_.joinable()) return;
    asio::post(*io_, [this] { stop(); });
    thread_.join();
  }

  Expected<Address> bind(Address address) try {
    const tcp::endpoint endpoint = endpoint_of(address);
    acceptor_.open(endpoint.protocol());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    if (!address.is_v4()) acceptor_.set_option(asio::ip::v6_only(false));
    acceptor_.bind(endpoint);
    acceptor_.listen(tcp::acceptor::max_listen_connections);
    address.port = acceptor_.local_endpoint().port();
    return address;
  } catch (const std::system_error& error) {
    return Error{ErrorCode::io,
                 "could not serve HTTP on " + to_string(address) + ": " + error.code().message()};
  }

  void start() {
    accept();
    thread_ = std::thread([this] {
      name_thread("backstep-http");
      io_->run();
    });
  }

 private:
  void accept() {
    acceptor_.async_accept(peer_, [this](const std::error_code& error, tcp::socket socket) {
      if (!acceptor_.is_open()) return;
      if (error) return accept_later();
      serve(std::move(socket));
      accept();
    });
  }

  void accept_later() {
    retry_timer_.expires_after(accept_retry_delay);
    retry_timer_.async_wait([this](const std::error_code&) { accept(); });
  }

  void serve(tcp::socket socket) {
    if (context_.open.size() >= capacity_ && !evict()) return;
    std::error_code ignored;
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    std::make_shared<HttpConnection>(context_, std::move(socket), address_of(peer_))->start();
  }

  /// False if every connection waits for the server's own answer.
  bool evict() {
    HttpConnection* const weakest = std::ranges::min(context_.open, {}, claim_to_stay);
    if (weakest->phase() == HttpConnection::Phase::handling) return false;
    weakest->close();
    return true;
  }

  void handle(HttpRequest request, std::weak_ptr<HttpConnection> connection) {
    const auto reply = std::make_shared<Reply>(io_, std::move(connection));
    try {
      handler_(std::move(request), std::bind_front(&Reply::send, reply));
    } catch (const std::exception&) {
      reply->fail();
    }
  }

  /// The thread ends with the last connection, as each keeps a timer running until it closes.
  void stop() {
    acceptor_.close();
    retry_timer_.cancel();
    const Instant deadline = steady_now() + context_.rules.limits.stop_time;
    const std::vector<HttpConnection*> all = context_.open;  // Closing one removes it.
    for (HttpConnection* connection : all) connection->finish_by(deadline);
  }

  Handler handler_;
  std::size_t capacity_;
  ConnectionContext context_;
  std::shared_ptr<asio::io_context> io_ = std::make_shared<asio::io_context>(1);
  tcp::acceptor acceptor_{*io_};
  tcp::endpoint peer_;  ///< Of the connection that is being accepted.
  asio::steady_timer retry_timer_{*io_};
  std::thread thread_;
};

HttpServer::HttpServer(HttpGate gate, Handler handler, const HttpLimits& limits)
    : loop_(std::make_unique<Loop>(std::move(gate), std::move(handler), limits)) {}

HttpServer::~HttpServer() = default;

Expected<Address> HttpServer::bind(Address address) { return loop_->bind(address); }

void HttpServer::start() { loop_->start(); }

}  // namespace backstep
