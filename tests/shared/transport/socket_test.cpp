#include "transport/udp/socket.hpp"

#include <algorithm>
#include <thread>

#include <gtest/gtest.h>

#include "transport/udp/resolver.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Address loopback = Address::v4({127, 0, 0, 1}, 0);

/// Polls until `attempt` gives something, and throws if it never does.
auto await(const auto& attempt) {
  const auto give_up = std::chrono::steady_clock::now() + 30s;
  auto result = attempt();
  for (; !result && std::chrono::steady_clock::now() < give_up; result = attempt())
    std::this_thread::sleep_for(1ms);
  return result.value();
}

void expect_an_echo(Socket& client, Socket& server) {
  const Buffer sent(max_datagram_size, 7);
  client.send(server.local_address(), sent);
  const Datagram there = await([&] { return server.receive(); });
  server.send(there.address, there.bytes);
  const Datagram back = await([&] { return client.receive(); });
  EXPECT_EQ(back.address, server.local_address());
  EXPECT_TRUE(std::ranges::equal(back.bytes, sent));
  EXPECT_FALSE(client.receive());
}

TEST(Socket, ReachesEachFamilyThatTheMachineHas) {
  Socket client = *Socket::open();
  Socket server = *Socket::open(loopback);
  expect_an_echo(client, server);
  if (auto server6 = Socket::open(*Address::parse("[::1]:0"))) expect_an_echo(client, *server6);
}

TEST(Socket, KeepsReceivingAfterSendingToADeadPeer) {
  Socket client = *Socket::open();
  Socket server = *Socket::open(loopback);
  const Address dead = Socket::open(loopback)->local_address();
  for (int i = 0; i < 10; ++i) client.send(dead, Buffer{1});
  expect_an_echo(client, server);
}

TEST(Socket, HoldsAFrameOfBulk) {
  Socket sender = *Socket::open();
  Socket receiver = *Socket::open(loopback);
  constexpr int count = 150;
  for (int i = 0; i < count; ++i) sender.send(receiver.local_address(), Buffer(max_datagram_size));
  for (int i = 0; i < count; ++i) {
    EXPECT_EQ(await([&] { return receiver.receive(); }).bytes.size(), max_datagram_size);
  }
}

TEST(Socket, NamesABusyPort) {
  const Socket first = *Socket::open(loopback);
  const auto second = Socket::open(first.local_address());
  ASSERT_FALSE(second);
  EXPECT_NE(second.error().message.find(to_string(first.local_address())), std::string::npos);
}

TEST(Resolver, AnswersNumbersAndMistakesAtOnce) {
  for (const char* text : {"127.0.0.1:7777", "[::1]:7777"}) {
    EXPECT_EQ(*Resolver{text}.poll().value(), std::vector{*Address::parse(text)});
  }
  for (const char* text :
       {"", "localhost", "localhost:0", "localhost:99999", "::1:7777", ":7777"}) {
    const auto result = Resolver{text}.poll().value();
    ASSERT_FALSE(result) << text;
    EXPECT_NE(result.error().message.find("[::1]:7777"), std::string::npos);
  }
}

TEST(Resolver, FindsLocalhostAfterAnAbandonedLookup) {
  {
    const Resolver abandoned{"localhost:1"};
  }
  const Resolver resolver{"localhost:7777"};
  const auto addresses = await([&] { return resolver.poll(); });
  ASSERT_TRUE(addresses);
  for (const Address& address : *addresses)
    EXPECT_TRUE(address.is_loopback() && address.port == 7777);
}

}  // namespace
}  // namespace backstep
