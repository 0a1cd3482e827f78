#include "server/http/http_api.hpp"

#include <httplib.h>
#include <sodium/utils.h>

#include "server/http/http_bodies.hpp"
#include "server/runtime/credentials.hpp"
#include "server/storage/results.hpp"

namespace backstep {
namespace {

using httplib::Request;
using httplib::Response;

/// The largest saved state in base64, and a roster.
constexpr std::size_t max_body_size = 24 << 20;
constexpr std::size_t thread_count = 8;
constexpr const char* json_type = "application/json";

std::string host_of(const Address& address) {
  const std::string text = to_string(address);
  return std::string(split_host_and_port(text)->host);
}

int status_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::refused:
      return 409;
    case ErrorCode::io:
      return 500;
    case ErrorCode::room_full:
    case ErrorCode::timed_out:
    case ErrorCode::closed:
      return 503;
    default:
      return 400;
  }
}

void refuse(Response& response, int status, std::string why) {
  response.status = status;
  response.set_content(json_text(Error{.message = std::move(why)}), json_type);
}

void answer(Response& response, const Expected<std::string>& body, const char* type = json_type) {
  if (!body) return refuse(response, status_of(body.error().code), body.error().message);
  response.set_content(*body, type);
}

Expected<std::string> done(const Expected<>& outcome) {
  if (!outcome) return outcome.error();
  return std::string("{}\n");
}

bool names_loopback(std::string host) {
  if (!split_host_and_port(host)) host += ":80";
  const std::optional<Address> address = Address::parse(host);
  return address ? address->is_loopback() : host.starts_with("localhost:");
}

/// A web page can make a browser call loopback too, but gives itself away by these headers.
bool is_local_program(const Request& request) {
  const std::string& peer = request.remote_addr;
  return names_loopback(peer.find(':') == std::string::npos ? peer : '[' + peer + ']') &&
         names_loopback(request.get_header_value("Host")) && !request.has_header("Origin");
}

}  // namespace

class HttpApi::Routes {
 public:
  explicit Routes(Sources sources)
      : sources_(std::move(sources)),
        authorization_("Bearer " + derive_http_secret(sources_.settings.key)) {
    http_.new_task_queue = [] { return new httplib::ThreadPool(thread_count); };
    // The default also sets SO_REUSEPORT, with which a second server would share the port.
    http_.set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // An idle or unread connection would hold one of the few threads.
    http_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_read_timeout(1);
    http_.set_pre_routing_handler([this](const Request& request, Response& response) {
      using enum httplib::Server::HandlerResponse;
      // Thousands of ranges fit in one header, and each would get a copy of the answer. The library
      // has no setting against that, but its request is const only to us.
      const_cast<Request&>(request).ranges.clear();
      return admit(request, response) ? Unhandled : Handled;
    });
    http_.set_error_handler([](const Request&, Response& response) {
      if (response.body.empty()) refuse(response, response.status, "there is no such request");
    });
    add_probes();
    add_rooms();
  }

  ~Routes() {
    if (!thread_.joinable()) return;
    // Stopping does nothing until the listener has begun.
    while (!http_.is_running() && !ended_) std::this_thread::yield();
    http_.stop();
    thread_.join();
  }

  Expected<Address> bind(Address address) {
    const int port = address.port == 0 ? http_.bind_to_any_port(host_of(address))
                     : http_.bind_to_port(host_of(address), address.port) ? address.port
                                                                          : -1;
    if (port < 0) return system_failure("serve HTTP on " + to_string(address));
    address.port = static_cast<std::uint16_t>(port);
    return address;
  }

  void start() {
    thread_ = std::thread([this] {
      name_thread("backstep-http");
      http_.listen_after_bind();
      ended_ = true;
    });
  }

 private:
  using Action = std::function<Expected<std::string>(const Request&, const std::string& body)>;

  /// Runs before a body is read.
  bool admit(const Request& request, Response& response) const {
    const std::string& path = request.path;
    if (request.method == "GET" || request.method == "HEAD") {
      if (path == "/healthz" || path == "/readyz" || path == "/metrics") return true;
    }
    if (!sources_.settings.has_key()) {
      if (is_local_program(request)) return true;
      refuse(response, 403, "without a key, only programs on loopback are answered");
      return false;
    }
    const std::string given = request.get_header_value("Authorization");
    if (given.size() == authorization_.size() &&
        sodium_memcmp(given.data(), authorization_.data(), given.size()) == 0) {
      return true;
    }
    response.set_header("WWW-Authenticate", "Bearer");
    refuse(response, 401, "send \"Authorization: Bearer\" and the secret from `backstep secret`");
    return false;
  }

  void add_probes() {
    http_.Get("/healthz", [this](const Request&, Response& response) {
      const Expected<ServerStatus> status = sources_.status();
      if (!status) return answer(response, status.error());
      response.set_content("ok\n", "text/plain");
    });
    http_.Get("/readyz", [this](const Request&, Response& response) {
      const Expected<ServerStatus> status = sources_.status();
      if (!status) return answer(response, status.error());
      if (status->draining) return refuse(response, 503, "the server is shutting down");
      response.set_content("ok\n", "text/plain");
    });
    http_.Get("/metrics", [this](const Request&, Response& response) {
      answer(response, sources_.metrics(), "text/plain; version=0.0.4");
    });
  }

  void add_rooms() {
    // A name may hold any character, a slash or a line break included.
    const std::string room = R"(/rooms/([\s\S]{1,64}))";
    http_.Get("/rooms", [this](const Request&, Response& response) {
      const Expected<std::vector<RoomInfo>> rooms = sources_.rooms.rooms();
      answer(response, rooms ? Expected(json_text(*rooms)) : rooms.error());
    });
    http_.Get("/results/([0-9a-fA-F]{16})", [this](const Request& request, Response& response) {
      const MatchId match{*parse_number(request.matches.str(1), 16)};
      answer(response, read_result_json(sources_.folder, match));
    });
    http_.Delete(room, [this](const Request& request, Response& response) {
      answer(response, done(sources_.rooms.close_room(request.matches[1])));
    });
    post("/rooms", [this](const Request&, const std::string& body) -> Expected<std::string> {
      const Expected<RoomRequest> asked = parse_room_request(body);
      if (!asked) return asked.error();
      const Expected<OpenedRoom> opened = sources_.rooms.create_room(*asked);
      return opened ? Expected(json_text(asked->name, *opened)) : opened.error();
    });
    post("/tokens", [this](const Request&, const std::string& body) -> Expected<std::string> {
      const Expected<TokenRequest> asked = parse_token_request(body);
      if (!asked) return asked.error();
      const Expected<Buffer> token = sources_.rooms.make_token(*asked);
      return token ? Expected(token_json_text(*token)) : token.error();
    });
    post(room + "/commands", [this](const Request& request, const std::string& body) {
      return done(sources_.rooms.send_command(request.matches[1], {body.begin(), body.end()}));
    });
    post(room + "/kick", [this](const Request& request, const std::string& body) {
      const Expected<PlayerId> player = parse_kick_request(body);
      return done(player ? sources_.rooms.kick(request.matches[1], *player) : player.error());
    });
  }

  /// Reads the body as it is, whatever type it claims: curl calls everything a form.
  void post(const std::string& pattern, Action action) {
    http_.Post(pattern, [action = std::move(action)](const Request& request, Response& response,
                                                     const httplib::ContentReader& read) {
      std::string body;
      const bool whole =
          !request.is_multipart_form_data() && read([&](const char* data, std::size_t size) {
            return body.append(data, size).size() <= max_body_size;
          });
      if (whole) return answer(response, action(request, body));
      refuse(response, body.size() > max_body_size ? 413 : 400,
             "there must be a body: plain, whole and at most " + std::to_string(max_body_size) +
                 " bytes");
    });
  }

  Sources sources_;
  std::string authorization_;
  httplib::Server http_;
  std::atomic<bool> ended_ = false;
  std::thread thread_;
};

HttpApi::HttpApi(Sources sources) : routes_(std::make_unique<Routes>(std::move(sources))) {}
HttpApi::~HttpApi() = default;

Expected<Address> HttpApi::bind(Address address) { return routes_->bind(address); }

void HttpApi::start() { routes_->start(); }

Expected<> probe_health(Address address) {
  const char* const loopback = address.is_v4() ? "127.0.0.1" : "::1";
  httplib::Client client(address.is_unspecified() ? loopback : host_of(address), address.port);
  client.set_connection_timeout(2);
  client.set_read_timeout(3);
  const httplib::Result answer = client.Get("/healthz");
  if (!answer) return Error{ErrorCode::unreachable, "no answer from " + to_string(address)};
  if (answer->status != 200) return Error{ErrorCode::timed_out, "unhealthy: " + answer->body};
  return {};
}

}  // namespace backstep
