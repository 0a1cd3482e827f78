#include "server/http/routes.hpp"

#include <array>

#include "server/http/http_bodies.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

using Call = Route::Call;

HttpResponse healthy() { return {.body = "ok\n", .content_type = "text/plain"}; }

HttpResponse done(const Expected<>& outcome) {
  return outcome ? HttpResponse{.body = "{}\n"} : failure(outcome.error());
}

HttpResponse get_health(const Call& call) {
  const Expected<ServerStatus> status = call.sources.status();
  return status ? healthy() : failure(status.error());
}

HttpResponse get_readiness(const Call& call) {
  const Expected<ServerStatus> status = call.sources.status();
  if (!status) return failure(status.error());
  if (status->draining) return failure(503, "the server is shutting down");
  if (!call.sources.builds.has_active()) return failure(503, "the server has no build");
  if (status->awaits_store)
    return failure(503, "the server has yet to reach its store; its log says why");
  return status->storage_problem.empty() ? healthy() : failure(503, status->storage_problem);
}

HttpResponse get_metrics(const Call& call) {
  Expected<std::string> page = call.sources.metrics();
  if (!page) return failure(page.error());
  return {.body = *std::move(page), .content_type = "text/plain; version=0.0.4"};
}

void open_room(const Call& call, const HttpResponder& respond) {
  Expected<RoomRequest> asked = parse_room_request(call.request.body);
  if (!asked) return respond(failure(asked.error()));
  const auto answer = [name = asked->name, respond](const Expected<OpenedRoom>& opened) {
    respond(opened ? HttpResponse{.body = json_text(name, *opened)} : failure(opened.error()));
  };
  call.sources.rooms.create_room(*std::move(asked), answer);
}

HttpResponse list_rooms(const Call& call) {
  const Expected<std::vector<RoomInfo>> rooms = call.sources.rooms.rooms();
  if (!rooms) return failure(rooms.error());
  return {.body = json_text(*rooms)};
}

HttpResponse close_room(const Call& call) {
  return done(call.sources.rooms.close_room(call.argument));
}

HttpResponse send_command(const Call& call) {
  const std::string& command = call.request.body;
  return done(call.sources.rooms.send_command(call.argument, {command.begin(), command.end()}));
}

HttpResponse send_message(const Call& call) {
  Expected<room_action::Send> asked = parse_message_request(call.request.body);
  if (!asked) return failure(asked.error());
  return done(call.sources.rooms.send_message(call.argument, std::move(asked->payload),
                                              std::move(asked->to)));
}

HttpResponse kick(const Call& call) {
  const Expected<PlayerId> player = parse_kick_request(call.request.body);
  if (!player) return failure(player.error());
  return done(call.sources.rooms.kick(call.argument, *player));
}

void move_room(const Call& call, const HttpResponder& respond) {
  const Expected<std::string> to = parse_move_request(call.request.body);
  if (!to) return respond(failure(to.error()));
  call.sources.rooms.move_room(call.argument, *to, [respond](const Expected<Address>& server) {
    respond(server ? HttpResponse{.body = moved_json_text(*server)} : failure(server.error()));
  });
}

HttpResponse list_servers(const Call& call) {
  const Expected<std::vector<ServerInfo>> servers = call.sources.rooms.servers();
  if (!servers) return failure(servers.error());
  return {.body = json_text(*servers)};
}

HttpResponse issue_token(const Call& call) {
  const Expected<TokenOrder> asked = parse_token_request(call.request.body);
  if (!asked) return failure(asked.error());
  const Expected<Buffer> token = call.sources.rooms.make_token(asked->request, asked->match);
  if (!token) return failure(token.error());
  return {.body = token_json_text(*token)};
}

HttpResponse listed(const Expected<BuildReport>& builds) {
  return builds ? HttpResponse{.body = json_text(*builds)} : failure(builds.error());
}

HttpResponse list_builds(const Call& call) { return listed(call.sources.builds.report()); }

void reload_builds(const Call& call, const HttpResponder& respond) {
  call.sources.builds.reload(
      [respond](const Expected<BuildReport>& builds) { respond(listed(builds)); });
}

HttpResponse list_results(const Call& call) {
  const auto page = call.sources.results.fetch_after(call.request.parameter("after").value_or(""));
  if (!page) return failure(page.error());
  return {.body = json_text(*page)};
}

HttpResponse get_result(const Call& call) {
  const std::optional<std::uint64_t> match = parse_match_id(call.argument);
  if (!match) return failure(404, "a match's id is 16 hex digits");
  Expected<std::string> result = call.sources.results.fetch(MatchId{*match});
  if (!result) return failure(result.error());
  return {.body = *std::move(result)};
}

/// The action that responds with what `Answer` returns.
template <HttpResponse (*Answer)(const Call&)>
void reply(const Call& call, const HttpResponder& respond) {
  respond(Answer(call));
}

using enum Route::Kind;

constexpr std::array routes{
    Route{"GET", "/healthz", health, reply<get_health>},
    Route{"GET", "/readyz", health, reply<get_readiness>},
    Route{"GET", "/metrics", metrics, reply<get_metrics>},
    Route{"POST", "/rooms", backend, open_room},
    Route{"GET", "/rooms", backend, reply<list_rooms>},
    Route{"DELETE", "/rooms/{name}", backend, reply<close_room>},
    Route{"POST", "/rooms/{name}/commands", backend, reply<send_command>},
    Route{"POST", "/rooms/{name}/messages", backend, reply<send_message>},
    Route{"POST", "/rooms/{name}/kick", backend, reply<kick>},
    Route{"POST", "/rooms/{name}/move", backend, move_room},
    Route{"GET", "/servers", backend, reply<list_servers>},
    Route{"POST", "/tokens", backend, reply<issue_token>},
    Route{"GET", "/builds", backend, reply<list_builds>},
    Route{"POST", "/builds/reload", backend, reload_builds},
    Route{"GET", "/results", backend, reply<list_results>},
    Route{"GET", "/results/{match}", backend, reply<get_result>},
};

/// If the path fits the pattern, what stands in the placeholder. That may be anything but nothing,
/// since a room's name may hold a slash.
std::optional<std::string_view> match_path(std::string_view pattern, std::string_view path) {
  const std::size_t placeholder = pattern.find('{');
  if (placeholder == std::string_view::npos) {
    return path == pattern ? std::optional<std::string_view>("") : std::nullopt;
  }
  const std::string_view prefix = pattern.substr(0, placeholder);
  const std::string_view suffix = pattern.substr(pattern.find('}') + 1);
  const std::size_t fixed = prefix.size() + suffix.size();
  if (path.size() <= fixed || !path.starts_with(prefix) || !path.ends_with(suffix)) {
    return std::nullopt;
  }
  return path.substr(prefix.size(), path.size() - fixed);
}

}  // namespace

std::span<const Route> all_routes() { return routes; }

std::optional<RouteMatch> find_route(const HttpHead& request) {
  const std::string method = request.method == "HEAD" ? "GET" : request.method;
  for (const Route& route : routes) {
    if (route.method != method) continue;
    if (const auto argument = match_path(route.path, request.path())) {
      return RouteMatch{&route, percent_decoded(*argument)};
    }
  }
  return std::nullopt;
}

}  // namespace backstep
