#include "server/fleet/agones.hpp"

#include <atomic>
#include <csignal>

#include "server/fleet/agones_policy.hpp"
#include "tests/server/hosting.hpp"
#include "tools/harness/http/mock_http_server.hpp"
#include "transport/handshake/token.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using State = AgonesPolicy::State;
using Texts = std::vector<std::string>;

/// Agones's side of a AgonesPolicy, which takes its advice every two seconds.
struct Ledger {
  State state = State::ready;
  AgonesPolicy::Counter counter{0, 10};
  std::int64_t rooms = 0;
  bool owes_results = false;
  Instant now{};
  AgonesPolicy policy{now};

  void allocate() {
    state = State::allocated;
    ++counter.count;
  }

  void pass(Duration time) {
    for (const Instant end = now + time; now < end;) {
      const AgonesPolicy::Advice advice =
          policy.advise(state, counter, rooms, owes_results, now += 2s);
      state = advice.become.value_or(state);
      counter.count += advice.count_change;
      ASSERT_TRUE(counter.count >= 0 && counter.count <= counter.capacity);
    }
  }
};

TEST(AgonesPolicy, KeepsEachAllocationCountedUntilItsRoomHasHadTimeToOpen) {
  for (Duration gap = 0s; gap <= 30s; gap += 2s) {
    Ledger ledger;
    ledger.allocate();  // Its backend never comes.
    ledger.pass(gap);
    ledger.allocate();
    ledger.pass(AgonesPolicy::promise_time);
    EXPECT_GE(ledger.counter.count, 1) << gap / 1s;
    ledger.rooms = 1;
    ledger.pass(2 * AgonesPolicy::promise_time);
    EXPECT_EQ(ledger.counter.count, 1) << gap / 1s;
  }
}

TEST(AgonesPolicy, CountsAndProtectsRoomsThatNoAllocationAskedFor) {
  Ledger ledger{.rooms = 3};
  ledger.pass(2s);
  EXPECT_EQ(ledger.counter.count, 3);
  EXPECT_EQ(ledger.state, State::allocated);
  ledger.rooms = 12;
  ledger.pass(1h);
  EXPECT_EQ(ledger.counter.count, 10);
  EXPECT_EQ(ledger.state, State::allocated);
}

TEST(AgonesPolicy, HandsAServerBackOnlyAfterItHasStoodEmpty) {
  for (const std::int64_t capacity : {10, 0}) {
    Ledger ledger{.counter = {0, capacity}, .rooms = 2};
    ledger.pass(5min);
    ledger.rooms = 0;
    ledger.pass(AgonesPolicy::idle_time - 2s);
    EXPECT_EQ(ledger.counter.count, 0);
    EXPECT_EQ(ledger.state, State::allocated);
    ledger.pass(2 * AgonesPolicy::promise_time);
    EXPECT_EQ(ledger.state, State::ready);
  }
}

TEST(AgonesPolicy, KeepsAServerWhoseResultsAreUnposted) {
  Ledger ledger{.owes_results = true};
  ledger.pass(1h);
  EXPECT_EQ(ledger.state, State::allocated);
  EXPECT_EQ(ledger.counter.count, 0);
  ledger.owes_results = false;
  ledger.pass(AgonesPolicy::idle_time);
  EXPECT_EQ(ledger.state, State::ready);
}

/// Answers as the Agones SDK's sidecar does: 64-bit integers are strings, and a POST needs a body.
class Sidecar {
 public:
  [[nodiscard]] std::uint16_t port() const { return http_.port(); }

  void change(std::string_view merge_patch) {
    const std::lock_guard lock(mutex_);
    status_.merge_patch(Json::parse(merge_patch));
  }

  Json status() {
    const std::lock_guard lock(mutex_);
    return status_;
  }

  std::ptrdiff_t count(const std::string& call) {
    const std::lock_guard lock(mutex_);
    return std::ranges::count(calls_, call);
  }

  std::atomic<int> refusals = 0;  ///< How many of the next calls fail.

 private:
  HttpResponse respond(const HttpRequest& request) {
    const std::lock_guard lock(mutex_);
    const std::optional<Json> answer = refusals > 0 ? std::nullopt : take(request);
    refusals -= refusals > 0 ? 1 : 0;
    return {answer ? 200 : 500, answer.value_or(Json{{"code", 2}}).dump()};
  }

  std::optional<Json> take(const HttpRequest& request) {
    const std::string& call = calls_.emplace_back(request.method + ' ' + request.target);
    if (call == "GET /gameserver") return Json{{"status", status_}};
    if (request.target == "/v1beta1/counters/rooms" && status_.contains("counters")) {
      Json& counter = status_["counters"]["rooms"];
      if (request.method == "GET") return counter;
      const std::string change = Json::parse(request.body).at("countDiff");
      counter["count"] = std::to_string(std::stoi(change) + std::stoi(counter.value("count", "")));
      return counter;
    }
    if (request.body != "{}") return std::nullopt;
    if (call == "POST /health") return Json::object();
    const std::map<std::string, std::string> states{
        {"POST /ready", "Ready"}, {"POST /allocate", "Allocated"}, {"POST /shutdown", "Shutdown"}};
    status_["state"] = states.at(call);
    return Json::object();
  }

  std::mutex mutex_;
  Texts calls_;
  Json status_ = Json::parse(R"({
    "state": "Scheduled",
    "address": "node.example",
    "addresses": [{"type": "InternalIP", "address": "198.51.100.1"},
                  {"type": "ExternalDNS", "address": "node.example"},
                  {"type": "ExternalIP", "address": "203.0.113.7"},
                  {"type": "ExternalIP", "address": "2001:db8::7"},
                  {"type": "PodIP", "address": "198.51.100.2"}],
    "ports": [{"name": "http", "port": 7001}, {"name": "game", "port": 7002}],
    "counters": {"rooms": {"count": "0", "capacity": "10"}}})");
  MockHttpServer http_{std::bind_front(&Sidecar::respond, this)};
};

class Fleet : public Hosting {
 protected:
  void TearDown() override { server.reset(); }

  Texts addresses() {
    const Expected<Texts> found = Agones::public_addresses(sidecar.port(), patience);
    return found ? *found : Texts{found.error().message};
  }

  Sidecar sidecar;
};

TEST_F(Fleet, PrefersTheNodesPublicIpsAndWaitsForTheSidecar) {
  sidecar.refusals = 2;
  EXPECT_EQ(addresses(), (Texts{"203.0.113.7:7002", "[2001:db8::7]:7002"}));
  sidecar.change(R"({"addresses": [{"type": "PodIP", "address": "198.51.100.2"},
                                   {"type": "InternalIP", "address": "198.51.100.1"}]})");
  EXPECT_EQ(addresses(), Texts{"198.51.100.1:7002"});
  sidecar.change(
      R"({"addresses": [], "address": "127.0.0.1", "ports": [{"name": "default", "port": 7777}]})");
  EXPECT_EQ(addresses(), Texts{"127.0.0.1:7777"});
}

TEST_F(Fleet, SaysWhyThereIsNoAddress) {
  const auto fails_with = [&](const std::string& reason) {
    until([&] {
      const Expected<Texts> found = Agones::public_addresses(sidecar.port(), {});
      return !found && found.error().message.find(reason) != std::string::npos;
    });
  };
  sidecar.change(R"({"addresses": []})");
  fails_with("has no IP address");
  sidecar.change(R"({"ports": []})");
  fails_with("has no port");
  sidecar.change(R"({"ports": [7]})");
  fails_with("--advertise");
}

TEST_F(Fleet, AServerIsReadyThenAllocatedAndItsTokensNameTheNode) {
  options.key = generate_key();
  options.agones_port = sidecar.port();
  start();
  const Token token = *parse_token(*server->make_token({}));
  EXPECT_EQ(to_string(token.servers.at(0)), "203.0.113.7:7002");
  await("agones_ready");
  EXPECT_EQ(sidecar.status()["state"], "Ready");

  ASSERT_TRUE(server->create_room({.name = "final"}));
  until([&] { return sidecar.status()["counters"]["rooms"]["count"] == "1"; });
  EXPECT_EQ(sidecar.status()["state"], "Allocated");
  server->stop();
  until([&] { return sidecar.status()["state"] == "Shutdown"; });
}

TEST_F(Fleet, OutlastsAFailingSidecarAndIsSilentWhileStuck) {
  sidecar.change(R"({"counters": null})");
  sidecar.refusals = 3;
  std::atomic<bool> stuck = false;
  std::atomic<int> asked_while_stuck = 0;
  const auto status = [&]() -> Expected<ServerStatus> {
    if (!stuck) return ServerStatus{.rooms = 1};
    ++asked_while_stuck;
    return Error{};
  };
  const auto notify = [&](std::string_view event, const std::string& error) {
    options.log(Json{{"event", event}, {"error", error}}.dump());
  };
  const Agones agones(sidecar.port(), status, notify, 1ms);
  await("agones_allocated");
  EXPECT_NE(await("agones_failed").value("error", "").find("POST /health"), std::string::npos);
  EXPECT_EQ(sidecar.count("GET /v1beta1/counters/rooms"), 0);

  stuck = true;
  until([&] { return asked_while_stuck > 0; });
  const std::ptrdiff_t pings = sidecar.count("POST /health");
  const int asked = asked_while_stuck;
  until([&] { return asked_while_stuck > asked + 5; });
  EXPECT_EQ(sidecar.count("POST /health"), pings);
  stuck = false;
  until([&] { return sidecar.count("POST /health") > pings; });
}

TEST_F(Fleet, TheProgramFindsTheSidecarByAgonesOwnVariable) {
  Process program({built_program("backstep-server"), "--game", "duel", "--listen", "127.0.0.1:0",
                   "--data-dir", folder.path(), "--journal-bytes", "1MiB"},
                  {"AGONES_SDK_HTTP_PORT=" + std::to_string(sidecar.port())});
  ASSERT_TRUE(program.await_line("agones_ready")) << program.errors();
  program.signal(SIGTERM);
  EXPECT_EQ(program.wait(), 0);
  until([&] { return sidecar.status()["state"] == "Shutdown"; });
}

}  // namespace
}  // namespace backstep::testing
