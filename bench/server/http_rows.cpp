#include "bench/server/http_rows.hpp"

#include <algorithm>
#include <array>

#include "bench/clock.hpp"
#include "bench/table.hpp"
#include "tools/harness/http/test_http_client.hpp"

namespace backstep::bench {
namespace {

constexpr std::size_t calls = 21;
constexpr std::uint8_t roster_size = 8;

/// Gives `call` a new number each time, and expects true.
Figure median_wait(std::string name, const std::function<bool(const std::string&)>& call) {
  std::array<double, calls> waits{};
  for (std::size_t i = 0; i < calls; ++i) {
    const double began = seconds_on(CLOCK_MONOTONIC);
    if (!call(std::to_string(i))) fail(name + " failed.");
    waits[i] = seconds_on(CLOCK_MONOTONIC) - began;
  }
  std::ranges::sort(waits);
  return {std::move(name), waits[calls / 2]};
}

}  // namespace

void print_http_rows(Server& server) {
  testing::TestHttpClient http(server.http_address());
  const auto get = [&](const std::string& path) { return http.get(path).status == 200; };
  const auto post = [&](const std::string& path, const std::string& body) {
    return http.post(path, body).status == 200;
  };
  const auto row = [](const char* request, auto over_http, const char* method, auto directly) {
    print_row(median_wait(request, over_http), median_wait(method, directly), seconds);
  };
  using Number = const std::string&;

  row(
      "GET /healthz", [&](Number) { return get("/healthz"); }, "Server::status",
      [&](Number) { return bool(server.status()); });
  row(
      "GET /metrics", [&](Number) { return get("/metrics"); }, "Server::metrics",
      [&](Number) { return bool(server.metrics()); });
  row(
      "GET /rooms", [&](Number) { return get("/rooms"); }, "Server::rooms",
      [&](Number) { return bool(server.rooms()); });
  row(
      "POST /tokens",
      [&](Number number) { return post("/tokens", R"({"player":)" + number + "}"); },
      "Server::make_token", [&](Number) { return bool(server.make_token({})); });

  RoomRequest request;
  std::string roster;
  for (std::uint8_t seat = 0; seat < roster_size; ++seat) {
    request.roster.push_back({PlayerId{seat}, Seat{seat}});
    roster += (seat == 0 ? R"({"player":)" : R"(,{"player":)") + std::to_string(seat) + '}';
  }
  row(
      "POST /rooms, with 8 tokens",
      [&](Number number) {
        return post("/rooms", R"({"name":"http-)" + number + R"(","roster":[)" + roster + "]}");
      },
      "Server::create_room",
      [&](Number number) {
        request.name = "direct-" + number;
        return bool(server.create_room(request));
      });
}

}  // namespace backstep::bench
