#include "server/http/http_api.hpp"

#include "server/http/access_policy.hpp"
#include "server/http/http_bodies.hpp"
#include "server/http/request_pool.hpp"
#include "server/http/routes.hpp"
#include "server/http/server/http_server.hpp"

namespace backstep {
namespace {

/// It has a place for every connection, so that a crowd alone never fails a health check.
constexpr RequestPool::Limits health_limits{.threads = 2, .unanswered = HttpLimits{}.connections};
// A connection that waits for its answer cannot be evicted. So these two leave room for the health
// check even among the 256 connections that 1,024 file descriptors allow.
constexpr RequestPool::Limits metrics_limits{.threads = 1, .unanswered = 64};
constexpr RequestPool::Limits backend_limits{.threads = 4, .unanswered = 128};

}  // namespace

/// Decides which requests are let in, and hands each to the threads of its route.
class HttpApi::Dispatcher {
 public:
  explicit Dispatcher(Sources sources)
      : sources_(std::move(sources)),
        access_(sources_.settings),
        server_(std::bind_front(&Dispatcher::refusal_of, this),
                std::bind_front(&Dispatcher::dispatch, this)) {}

  /// Requests that have not begun are turned away first, while the server can still tell them so.
  ~Dispatcher() {
    for (RequestPool* const pool : {&health_, &metrics_, &backend_}) pool->close();
  }

  HttpServer& server() { return server_; }

 private:
  [[nodiscard]] std::optional<HttpResponse> refusal_of(const HttpHead& request) const {
    const std::optional<RouteMatch> match = find_route(request);
    if (match && match->route->is_open()) {
      // So only the backend can make the server hold a body.
      if (request.has_body) return failure(413, "this request takes no body");
      return std::nullopt;
    }
    if (std::optional<HttpResponse> refusal = access_.refusal_of(request)) return refusal;
    if (!match) return failure(404, "there is no such request");
    return std::nullopt;
  }

  void dispatch(HttpRequest request, HttpResponder respond) {
    const RouteMatch match = find_route(request).value();
    auto work = [this, match, request = std::move(request)](const HttpResponder& responder) {
      match.route->action({sources_, request, match.argument}, responder);
    };
    pool_for(match.route->kind).post(std::move(work), std::move(respond));
  }

  RequestPool& pool_for(Route::Kind kind) {
    if (kind == Route::Kind::health) return health_;
    return kind == Route::Kind::metrics ? metrics_ : backend_;
  }

  Sources sources_;
  AccessPolicy access_;
  RequestPool health_{"backstep-health", health_limits};
  RequestPool metrics_{"backstep-scrape", metrics_limits};
  RequestPool backend_{"backstep-api", backend_limits};
  HttpServer server_;
};

HttpApi::HttpApi(Sources sources) : dispatcher_(std::make_unique<Dispatcher>(std::move(sources))) {}
HttpApi::~HttpApi() = default;

Expected<Address> HttpApi::bind(Address address) { return dispatcher_->server().bind(address); }

void HttpApi::start() { dispatcher_->server().start(); }

}  // namespace backstep
