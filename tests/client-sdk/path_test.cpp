// The way from a client's socket to its server: names, ports, and NAT64.

#include <atomic>
#include <set>
#include <thread>

#include <gtest/gtest.h>

#include "client-sdk/drivers/live_driver.hpp"
#include "client-sdk/drivers/udp_endpoint.hpp"
#include "tests/support/scene/probe.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;
using Found = Expected<std::vector<Address>>;

Address address(const std::string& text) { return Address::parse(text).value(); }

Error no_such_host() { return {ErrorCode::unreachable, "no such host"}; }

template <class Attempt>
auto await_some(Attempt attempt) {
  const auto end = std::chrono::steady_clock::now() + patience;
  auto result = attempt();
  for (; !result && std::chrono::steady_clock::now() < end; result = attempt())
    std::this_thread::sleep_for(1ms);
  return std::move(result).value();
}

TEST(Nat64, ThePrefixIsReadFromTheResolversAnswerForAWellKnownName) {
  // The examples of RFC 6052, section 2.4.
  for (const auto& [sample, wanted] : std::vector<std::pair<std::string, std::string>>{
           {"64:ff9b::c000:aa", "64:ff9b::c000:221"},
           {"2001:db8:c000:aa::", "2001:db8:c000:221::"},
           {"2001:db8:1c0:0:aa::", "2001:db8:1c0:2:21::"},
           {"2001:db8:122:c000:0:aa00::", "2001:db8:122:c000:2:2100::"},
           {"2001:db8:122:3c0:0:aa::", "2001:db8:122:3c0:0:221::"},
           {"2001:db8:122:344:c0:0:aa00:0", "2001:db8:122:344:c0:2:2100:0"}}) {
    const auto dns64 = [sample](const std::string& host, std::uint16_t port) -> Found {
      if (host != "ipv4only.arpa") return std::vector{address(host + ":" + std::to_string(port))};
      return std::vector{address("192.0.0.170:7"), address("[" + sample + "]:7")};
    };
    const Resolver resolver = Resolver::for_nat64(address("192.0.2.33:7"), dns64);
    EXPECT_EQ(*await_some([&] { return resolver.poll(); }),
              std::vector{address("[" + wanted + "]:7")});
  }
  const Resolver none = Resolver::for_nat64(
      address("192.0.2.33:7"),
      [](const std::string&, std::uint16_t) -> Found { return no_such_host(); });
  EXPECT_TRUE(await_some([&] { return none.poll(); })->empty());
}

TEST(Nat64, AnIpv4AddressWithoutARouteGoesThroughTheResolver) {
  Expected<Socket> gateway = Socket::open(address("[::1]:0"));
  if (!gateway) GTEST_SKIP() << "this machine has no IPv6";
  // A socket that is bound to an IPv6 address has no route to IPv4, as on a network without it.
  const std::unique_ptr<Endpoint> endpoint =
      *make_udp_endpoint("", {.open_socket = [] { return Socket::open(address("[::1]:0")); },
                              .look_up = [translated = gateway->local_address()](
                                             const std::string& host, std::uint16_t) -> Found {
                                if (host != "127.0.0.1") return no_such_host();
                                return std::vector{translated};
                              }});
  const Address in_token = Address::v4({127, 0, 0, 1}, gateway->local_address().port);
  const Datagram there = await_some([&] {
    endpoint->send(in_token, Buffer{1});
    return gateway->receive();
  });
  gateway->send(there.address, Buffer{2});
  EXPECT_EQ(await_some([&] { return endpoint->receive(); }).address, in_token);
}

TEST(Renewal, ComesWhileAClientsDiallingGetsNoAnswer) {
  Socket silent = *Socket::open(address("127.0.0.1:0"));
  LiveDriver client(game_table<Probe>(), {.server = to_string(silent.local_address()),
                                          .play = {.connect_timeout = 1min}});
  std::set<std::uint16_t> ports;
  for (Instant now{1h}; now < Instant{1h + 20s}; now += 50ms) {
    client.update(now, nullptr);
    while (const std::optional<Datagram> request = silent.receive())
      ports.insert(request->address.port);
  }
  // It has had four, but the system may give one out again.
  EXPECT_GE(ports.size(), 3U);
}

TEST(Renewal, TakesANewPortAndLooksTheNameUpAgain) {
  Socket server = *Socket::open(address("127.0.0.1:0"));
  const auto lookups = std::make_shared<std::atomic<std::uint16_t>>(0);
  const std::unique_ptr<Endpoint> endpoint = *make_udp_endpoint(
      "game.test:7", {.look_up = [lookups](const std::string&, std::uint16_t) -> Found {
        return std::vector{Address::v4({127, 0, 0, 1}, ++*lookups)};
      }});
  std::uint16_t last_port = 0;
  for (const int round : {1, 2, 3}) {
    EXPECT_EQ(await_some([&] { return endpoint->find_server(); })->at(0).port, round);
    endpoint->send(server.local_address(), Buffer{1});
    const std::uint16_t port = await_some([&] { return server.receive(); }).address.port;
    EXPECT_NE(std::exchange(last_port, port), port);
    EXPECT_TRUE(endpoint->renew());
  }
}

}  // namespace
}  // namespace backstep::testing
