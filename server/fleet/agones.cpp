#include "server/fleet/agones.hpp"

#include <nlohmann/json.hpp>

#include "server/fleet/agones_policy.hpp"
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

  /// Unlike the one in the status, this includes the changes that the sidecar has yet to pass on.
  AgonesPolicy::Counter counter() {
    const Json counter = call("GET", counter_path);
    return {std::stoll(counter.value("count", "0")), std::stoll(counter.value("capacity", "0"))};
  }

 private:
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
      if (server->draining) return;
      if (!is_ready_) become(State::ready);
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
    const Json status = sidecar_.status();
    const std::string name = status.value("state", "");
    const State state = name == "Ready"       ? State::ready
                        : name == "Allocated" ? State::allocated
                                              : State::other;
    const bool has_counter = status.contains("/counters/rooms"_json_pointer);
    const AgonesPolicy::Advice advice = policy_.advise(
        state, has_counter ? sidecar_.counter() : AgonesPolicy::Counter{},
        static_cast<std::int64_t>(server.rooms), server.unposted_results > 0, steady_now());
    if (advice.become) become(*advice.become);
    // A difference, so as not to undo an allocation that has just been made.
    if (advice.count_change != 0) {
      sidecar_.call("PATCH", counter_path, {{"countDiff", std::to_string(advice.count_change)}});
    }
  }

  void become(State state) {
    const bool ready = state == State::ready;
    sidecar_.announce(ready ? "/ready" : "/allocate");
    notify_(ready ? "agones_ready" : "agones_allocated", "");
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
    : thread_([port, status = std::move(status), notify = std::move(notify), interval,
               stop = stop_.get_future()] {
        name_thread("backstep-agones");
        Reporter reporter(port, notify);
        do {
          reporter.report(status());
        } while (stop.wait_for(interval) == std::future_status::timeout);
        reporter.shut_down();
      }) {}

Agones::~Agones() {
  stop_.set_value();
  thread_.join();
}

}  // namespace backstep
