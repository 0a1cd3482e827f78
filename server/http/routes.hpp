#pragma once

#include <span>

#include "server/http/http_api.hpp"
#include "server/http/server/http_message.hpp"

// What the HTTP interface can be asked. A test holds docs/openapi.json to this table.

namespace backstep {

struct Route {
  /// Each kind has threads of its own, so that none waits behind another. All but `backend` are
  /// open to any caller.
  enum class Kind : std::uint8_t { health, metrics, backend };

  struct Call {
    const HttpApi::Sources& sources;
    const HttpRequest& request;
    const std::string& argument;  ///< What stood in the path's placeholder, decoded.
  };

  /// It may block for a few seconds. To take longer, it keeps a copy of the responder, but nothing
  /// of the call, and returns.
  using Action = void (*)(const Call&, const HttpResponder&);

  std::string_view method;  ///< GET stands for HEAD too.
  std::string_view path;    ///< With at most one placeholder, as in "/rooms/{name}/kick".
  Kind kind;
  Action action;

  [[nodiscard]] bool is_open() const { return kind != Kind::backend; }
};

std::span<const Route> all_routes();

struct RouteMatch {
  const Route* route;
  std::string argument;
};

std::optional<RouteMatch> find_route(const HttpHead& request);

}  // namespace backstep
