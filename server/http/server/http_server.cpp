#include "server/http/server/http_server.hpp"

#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include <restinio/http_server.hpp>
#include <restinio/null_timer_manager.hpp>

#include "server/http/server/screened_socket.hpp"
#include "server/platform/clock.hpp"
#include "server/platform/job_thread.hpp"

namespace backstep {
namespace {

using asio::ip::tcp;

constexpr Duration accept_retry_delay = std::chrono::milliseconds{100};

/// HttpConnection keeps the deadlines, because RESTinio drops its own for a request with `Upgrade`.
struct Traits
    : restinio::single_thread_traits_t<restinio::null_timer_manager_t, restinio::null_logger_t> {
  using stream_socket_t = ScreenedSocket;
};

using ConnectionFactory = restinio::impl::connection_factory_t<Traits>;
using ResponseBuilder = restinio::response_builder_t<restinio::user_controlled_output_t>;

/// RESTinio's connections, without its acceptor: that never accepts again after one failure, such
/// as a moment's lack of file descriptors.
ConnectionFactory connection_factory(restinio::default_request_handler_t handler) {
  restinio::server_settings_t<Traits> settings;
  settings.request_handler(std::move(handler)).max_pipelined_requests(1).buffer_size(16 << 10);
  return {std::make_shared<restinio::impl::connection_settings_t<Traits>>(
              settings, restinio::impl::create_parser_settings<Traits::http_methods_mapper_t>(),
              std::make_shared<restinio::null_timer_manager_t>()),
          settings.socket_options_setter()};
}

tcp::endpoint endpoint_of(const Address& address) {
  if (address.is_v4()) return {asio::ip::address_v4(address.ipv4()), address.port};
  return {asio::ip::address_v6(address.ip), address.port};
}

Address address_of(const tcp::endpoint& endpoint) {
  const asio::ip::address ip = endpoint.address();
  if (ip.is_v4()) return Address::v4(ip.to_v4().to_bytes(), endpoint.port());
  return Address::v6(ip.to_v6().to_bytes(), endpoint.port());
}

HttpRequest request_of(const restinio::request_t& received) {
  HttpRequest request{{.peer = address_of(received.remote_endpoint()),
                       .method = received.header().method().c_str(),
                       .target = received.header().request_target(),
                       .has_body = !received.body().empty()},
                      received.body()};
  for (const restinio::http_header_field_t& field : received.header()) {
    request.headers.emplace_back(field.name(), field.value());
  }
  return request;
}

void send(ResponseBuilder builder, HttpResponse response, bool with_body) {
  const restinio::http_status_code_t status(static_cast<std::uint16_t>(response.status));
  builder.header().status_line({status, std::string(reason_phrase(response.status))});
  builder.append_header("Content-Type", response.content_type);
  for (const auto& [name, value] : response.headers) builder.append_header(name, value);
  builder.set_content_length(response.body.size());
  if (with_body) builder.set_body(std::move(response.body));
  builder.done();
}

/// Carries responses from any thread to the server's. Responders keep it after the server has gone,
/// so they hold only a request's number, and nothing of RESTinio's.
class Mailbox {
 public:
  using Deliver = std::function<void(std::uint64_t request, HttpResponse)>;

  explicit Mailbox(Deliver deliver) : deliver_(std::move(deliver)) {}

  void put(std::uint64_t request, HttpResponse response) {
    const std::lock_guard lock(mutex_);
    if (deliver_) deliver_(request, std::move(response));
  }

  void close() {
    const std::lock_guard lock(mutex_);
    deliver_ = nullptr;
  }

 private:
  std::mutex mutex_;
  Deliver deliver_;
};

/// What the copies of one HttpResponder share.
class Reply {
 public:
  Reply(std::shared_ptr<Mailbox> mailbox, std::uint64_t request)
      : mailbox_(std::move(mailbox)), request_(request) {}
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  ~Reply() {
    if (!sent_) send(plain_failure(500, "the server failed to answer"));
  }

  void send(HttpResponse response) {
    if (!sent_.exchange(true)) mailbox_->put(request_, std::move(response));
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
  std::uint64_t request_;
  std::atomic<bool> sent_ = false;
};

}  // namespace

class HttpServer::Loop {
 public:
  Loop(HttpGate gate, Handler handler, const HttpLimits& limits)
      : handler_(std::move(handler)),
        stop_time_(limits.stop_time),
        connections_(limits, std::move(gate)),
        factory_(connection_factory([this](const restinio::request_handle_t& request) {
          handle(*request);
          return restinio::request_accepted();
        })),
        mailbox_(std::make_shared<Mailbox>([this](std::uint64_t request, HttpResponse response) {
          asio::post(io_, [this, request, response = std::move(response)]() mutable {
            respond(request, std::move(response));
          });
        })) {}

  ~Loop() {
    if (thread_.joinable()) {
      asio::post(io_, [this] { stop(); });
      thread_.join();
    }
    mailbox_->close();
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
      io_.run();
    });
  }

 private:
  struct Unanswered {
    ResponseBuilder builder;
    bool wants_body;
  };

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
    std::error_code ignored;
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    auto connection = connections_.add(std::move(socket), address_of(peer_));
    if (!connection) return;
    const ConnectionFactory::lifetime_monitor_t uncounted(nullptr);
    factory_.create_new_connection(ScreenedSocket(connection), peer_, uncounted)->init();
  }

  void handle(restinio::request_t& received) {
    HttpRequest request = request_of(received);
    const std::uint64_t number = next_request_++;
    unanswered_.emplace(number,
                        Unanswered{received.create_response<restinio::user_controlled_output_t>(),
                                   request.method != "HEAD"});
    const auto reply = std::make_shared<Reply>(mailbox_, number);
    handler_(std::move(request), [reply](HttpResponse answer) { reply->send(std::move(answer)); });
  }

  void respond(std::uint64_t request, HttpResponse response) {
    auto entry = unanswered_.extract(request);
    send(std::move(entry.mapped().builder), std::move(response), entry.mapped().wants_body);
  }

  /// The thread ends with the last connection, as each keeps a timer running until it closes.
  void stop() {
    acceptor_.close();
    retry_timer_.cancel();
    connections_.finish_by(steady_now() + stop_time_);
  }

  Handler handler_;
  Duration stop_time_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  tcp::endpoint peer_;  ///< Of the connection that is being accepted.
  asio::steady_timer retry_timer_{io_};
  ConnectionTable connections_;
  ConnectionFactory factory_;
  std::map<std::uint64_t, Unanswered> unanswered_;
  std::uint64_t next_request_ = 0;
  std::shared_ptr<Mailbox> mailbox_;
  std::thread thread_;
};

HttpServer::HttpServer(HttpGate gate, Handler handler, const HttpLimits& limits)
    : loop_(std::make_unique<Loop>(std::move(gate), std::move(handler), limits)) {}

HttpServer::~HttpServer() = default;

Expected<Address> HttpServer::bind(Address address) { return loop_->bind(address); }

void HttpServer::start() { loop_->start(); }

}  // namespace backstep
