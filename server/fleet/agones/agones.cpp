#include "server/fleet/agones/agones.hpp"

#include <nlohmann/json.hpp>

#include "server/fleet/agones/agones_policy.hpp"
#include "server/http/client/http_client.hpp"
#include "server/platform/clock.hpp"
#include "server/platform/job_thread.hpp"
#include "transport/address.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;
using Json = nlohmann::json;
using State = AgonesPolicy::State;

constexpr const char* counter_path = "/v1beta1/counters/rooms";
constexpr Duration call_timeout = 2s;

/// The SDK's REST interface. Whatever goes wrong, in a call or in reading its answer, is thrown.
class Sidecar {
 public:
  explicit Sidecar(std::uint16_t port) : origin_("http://localhost:" + std::to_string(port)) {}

  Json call(const std::string& method, const std::string& path, const Json& body = nullptr) {
    const Expected<HttpClient::Response> answer =
        http_.send({.method = method,
                    .url = origin_ + path,
                    .headers = {{"Content-Type", "application/json"}},
                    .body = body.is_null() ? "" : body.dump(),
                    .timeout = call_timeout});
    const std::string what = method + ' ' + path;
    if (!answer) throw std::runtime_error("no answer to " + what);
    if (answer->status == 200) return Json::parse(answer->body);
    throw std::runtime_error(what + " was refused: " + answer->body.substr(0, 256));
  }

  void announce(const std::string& path) { call("POST", path, Json::object()); }
  Json status() { return call("GET", "/gameserver").at("status"); }

  AgonesPolicy::Listing listing() {
    const Json server = call("GET", "/gameserver");
    const std::string state = server.at("status").value("state", "");
    AgonesPolicy::Listing listing{.is_retiring =
                                      server.contains("/object_meta/labels/retiring"_json_pointer)};
    if (state == "Ready") listing.state = State::ready;
    if (state == "Allocated") listing.state = State::allocated;
    if (const auto counter = "/status/counters/rooms"_json_pointer; server.contains(counter)) {
      listing.has_capacity = counter_in(server.at(counter)).capacity > 0;
      listing.counter = counter_in(call("GET", counter_path));
    }
    return listing;
  }

  void change_counter(const char* member, std::int64_t value) {
    call("PATCH", counter_path, {{member, std::to_string(value)}});
  }

 private:
  static AgonesPolicy::Counter counter_in(const Json& counter) {
    return {std::stoll(counter.value("count", "0")), std::stoll(counter.value("capacity", "0"))};
  }

  std::string origin_;
  HttpClient http_{{.bypass_proxies = true}};
};

/// The port named "game", or else the first.
std::string game_port(const Json& ports) {
  if (ports.empty()) throw std::runtime_error("the GameServer has no port");
  const auto named = std::find_if(ports.begin(), ports.end(), [](const Json& port) {
    return port.value("name", "") == "game";
  });
  return std::to_string((named != ports.end() ? *named : ports.at(0)).at("port").get<int>());
}

/// `status.address` is the node's DNS name if it has one, and a token holds only IPs.
std::vector<std::string> addresses_in(const Json& status) {
  const std::string port = game_port(status.value("ports", Json::array()));
  std::vector<std::string> found;
  const auto add = [&](const std::string& ip) {
    const std::string text = (ip.find(':') == std::string::npos ? ip : '[' + ip + ']') + ':' + port;
    if (Address::parse(text)) found.push_back(text);
  };
  for (const char* const type : {"ExternalIP", "InternalIP"}) {
    for (const Json& entry : status.value("addresses", Json::array())) {
      if (entry.value("type", "") == type) add(entry.at("address"));
    }
    if (!found.empty()) return found;
  }
  add(status.value("address", ""));
  if (found.empty()) throw std::runtime_error("the GameServer has no IP address");
  return found;
}

/// What the thread does.
class Reporter {
 public:
  Reporter(std::uint16_t port, Agones::Notify notify)
      : sidecar_(port), notify_(std::move(notify)) {}

  /// A server that is stuck says nothing, and so Agones replaces it.
  void report(const Expected<ServerStatus>& server) {
    if (!server) return;
    attempt([&] {
      sidecar_.announce("/health");
      if (!is_ready_ && !server->draining) become(State::ready);
      is_ready_ = true;
      reconcile(*server);
    });
  }

  void shut_down() {
    attempt([this] { sidecar_.announce("/shutdown"); });
  }

 private:
  /// A failure is logged once, for as long as it repeats.
  void attempt(const std::function<void()>& calls) try {
    calls();
    last_failure_.clear();
  } catch (const std::exception& failure) {
    if (std::exchange(last_failure_, failure.what()) == failure.what()) return;
    notify_("agones_failed", last_failure_);
  }

  void reconcile(const ServerStatus& server) {
    const AgonesPolicy::Load load{
        .rooms = static_cast<std::int64_t>(server.rooms),
        .owes_files =
            server.unposted_results > 0 || server.pending_uploads > 0 || server.waiting_results > 0,
        .refuses_rooms = server.draining || !server.storage_problem.empty()};
    const AgonesPolicy::Advice advice = policy_.advise(sidecar_.listing(), load, steady_now());
    if (advice.capacity) sidecar_.change_counter("capacity", *advice.capacity);
    if (advice.become && !server.draining) become(*advice.become);
    // A difference, so as not to undo an allocation that has just been made.
    if (advice.count_change != 0) sidecar_.change_counter("countDiff", advice.count_change);
  }

  void become(State state) {
    constexpr std::array paths{"/ready", "/allocate", "/shutdown"};
    constexpr std::array events{"agones_ready", "agones_allocated", "agones_shutdown"};
    sidecar_.announce(paths.at(std::size_t(state)));
    notify_(events.at(std::size_t(state)), "");
  }

  Sidecar sidecar_;
  Agones::Notify notify_;
  AgonesPolicy policy_{steady_now()};
  bool is_ready_ = false;
  std::string last_failure_;
};

}  // namespace

Expected<std::vector<std::string>> Agones::public_addresses(std::uint16_t port, Duration patience) {
  Sidecar sidecar(port);
  for (const Instant deadline = steady_now() + patience;; std::this_thread::sleep_for(100ms)) {
    try {
      return addresses_in(sidecar.status());
    } catch (const std::exception& failure) {
      if (steady_now() < deadline) continue;
      return Error{ErrorCode::unreachable,
                   "could not learn what to --advertise from Agones on port " +
                       std::to_string(port) + ": " + failure.what()};
    }
  }
}

Agones::Agones(std::uint16_t port, std::function<Expected<ServerStatus>()> status, Notify notify,
               Duration interval)
    : thread_([this, port, status = std::move(status), notify = std::move(notify), interval] {
        name_thread("backstep-agones");
        Reporter reporter(port, notify);
        do {
          reporter.report(status());
        } while (await_turn(interval));
        reporter.shut_down();
      }) {}

Agones::~Agones() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
  }
  report_now();
  thread_.join();
}

void Agones::report_now() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  wake_.notify_one();
}

bool Agones::await_turn(Duration interval) {
  std::unique_lock lock(mutex_);
  wake_.wait_for(lock, interval, [this] { return is_woken_; });
  is_woken_ = false;
  return !is_stopping_;
}

}  // namespace backstep
