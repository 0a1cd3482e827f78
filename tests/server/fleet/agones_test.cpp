#include "server/fleet/agones/agones.hpp"

#include <atomic>
#include <csignal>

#include "server/fleet/agones/agones_policy.hpp"
#include "tests/server/hosting.hpp"
#include "tools/harness/http/mock_http_server.hpp"
#include "transport/handshake/token.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using State = AgonesPolicy::State;
using Texts = std::vector<std::string>;

/// Agones's side of an AgonesPolicy, which takes its advice every two seconds. Like the sidecar, it
/// passes a new state or capacity on half a second later.
struct Ledger {
  State state = State::ready;
  AgonesPolicy::Counter counter{0, 10};
  std::int64_t rooms = 0;
  bool owes_results = false;
  bool refuses_rooms = false;
  bool is_retiring = false;
  Instant now{};
  AgonesPolicy policy{now};
  AgonesPolicy::Advice pending{};

  bool allocate() {
    if (counter.count == counter.capacity) return false;
    state = State::allocated;
    ++counter.count;
    return true;
  }

  void pass(Duration time) {
    for (const Instant end = now + time; now < end;) {
      now += 500ms;
      state = std::exchange(pending.become, std::nullopt).value_or(state);
      counter.capacity = std::exchange(pending.capacity, std::nullopt).value_or(counter.capacity);
      counter.count = std::min(counter.count, counter.capacity);
      if (now.time_since_epoch() % 2s != 500ms) continue;
      pending = policy.advise({state, counter, counter.capacity > 0, is_retiring},
                              {rooms, owes_results, refuses_rooms}, now);
      counter.count += pending.count_change;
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
    ledger.pass(4 * AgonesPolicy::promise_time);
    EXPECT_EQ(ledger.state, State::ready);
    EXPECT_EQ(ledger.counter.capacity, capacity);
  }
}

TEST(AgonesPolicy, KeepsAServerWhoseResultsAreUnposted) {
  Ledger ledger{.owes_results = true};
  ledger.pass(1h);
  EXPECT_EQ(ledger.state, State::allocated);
  EXPECT_EQ(ledger.counter.count, 0);
  ledger.owes_results = false;
  ledger.pass(AgonesPolicy::idle_time + 2 * AgonesPolicy::promise_time);
  EXPECT_EQ(ledger.state, State::ready);
}

TEST(AgonesPolicy, NeverUndoesAnAllocationWheneverItComes) {
  int refused = 0;
  for (Duration wait = 0s; wait < 2min; wait += 500ms) {
    Ledger ledger{.state = State::allocated};
    ledger.pass(wait);
    if (!ledger.allocate()) {
      ++refused;
      continue;
    }
    for (Duration since = 0s; since < 1min; since += 500ms) {
      if (since == AgonesPolicy::promise_time - 2s) ledger.rooms = 1;
      ledger.pass(500ms);
      ASSERT_EQ(ledger.state, State::allocated) << wait / 1ms;
    }
    EXPECT_EQ(ledger.counter.count, 1) << wait / 1ms;
  }
  EXPECT_LE(refused * 500ms, 15s);
}

TEST(AgonesPolicy, OffersNoSpaceWhileTheServerRefusesRooms) {
  Ledger ledger{.rooms = 2, .refuses_rooms = true};
  ledger.pass(2s);
  EXPECT_FALSE(ledger.allocate());
  ledger.refuses_rooms = false;
  ledger.pass(4s);
  EXPECT_EQ(ledger.counter.count, 2);
  EXPECT_EQ(ledger.counter.capacity, 10);
}

TEST(AgonesPolicy, ARetiringServerFinishesItsRoomsAndShutsDown) {
  Ledger ledger{.state = State::allocated, .rooms = 2, .is_retiring = true};
  ledger.pass(1h);
  EXPECT_FALSE(ledger.allocate());
  EXPECT_EQ(ledger.state, State::allocated);
  ledger.rooms = 0;
  ledger.pass(AgonesPolicy::idle_time + 2s);
  EXPECT_EQ(ledger.state, State::shutdown);

  Ledger labelled_late{.state = State::ready, .is_retiring = true};
  labelled_late.pass(AgonesPolicy::idle_time + 2s);
  EXPECT_EQ(labelled_late.state, State::shutdown);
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
      const Json body = Json::parse(request.body);
      counter["capacity"] = body.value("capacity", counter.value("capacity", ""));
      const std::string change = body.value("countDiff", "0");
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

TEST_F(Fleet, ADrainingServerOffersNoSpace) {
  options.agones_port = sidecar.port();
  options.advertise = {"127.0.0.1:1"};
  options.drain_time = 1h;
  start();
  play(join({}), 2);
  std::atomic<bool> is_closed = false;
  const std::jthread stopping([&] { server->stop([&] { return is_closed.load(); }); });
  until([&] { return is_closed = sidecar.status()["counters"]["rooms"]["capacity"] == "0"; });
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
