// The server's addresses, as hosting providers hand them out.

#include "server/runtime/address_option.hpp"
#include "tests/server/hosting.hpp"
#include "transport/udp/socket.hpp"

namespace backstep::testing {
namespace {

/// Like a NAT, it passes on only what comes from the address that was called.
class StrictNat final : public Transport {
 public:
  explicit StrictNat(const Address& called) : called_(called) {}

  void send(Bytes datagram) override { socket_.send(called_, datagram); }
  std::size_t receive(MutableBytes buffer) override {
    const std::optional<Datagram> datagram = socket_.receive();
    if (!datagram) return 0;
    EXPECT_EQ(to_string(datagram->address), to_string(called_));
    std::ranges::copy(datagram->bytes, buffer.begin());
    return datagram->bytes.size();
  }

 private:
  Address called_;
  Socket socket_ = *Socket::open(Address::v4({127, 0, 0, 1}, 0));
};

TEST_F(Hosting, AServerOnEveryInterfaceAnswersFromTheAddressThatWasCalled) {
  std::vector<std::string> wildcards{"0.0.0.0:0"};
  if (Socket::open(Address::v6({}, 0))) wildcards.emplace_back("[::]:0");
  options.insecure = true;
  for (const std::string& wildcard : wildcards) {
    options.listen = wildcard;
    start();
    const std::uint16_t port = Address::parse(server->address())->port;
    for (const std::uint8_t last : Buffer{2, 1, 3}) {
      players.emplace_back(ClientOptions{
          .transport = std::make_shared<StrictNat>(Address::v4({127, 0, 0, last}, port)),
          .room = wildcard + std::to_string(last),
          .play = {.connect_timeout = patience}});
    }
    for (const Player& player : players) play(player, 5);
    players.clear();
    server.reset();
  }
}

TEST(AddressOptions, TakeNamesAndLeaveThePortOutWhereThereIsAUsualOne) {
  const auto first = [](const std::string& text, std::optional<std::uint16_t> port = {}) {
    const Expected<ServerAddresses> found = find_addresses(text, "--option", port);
    return found ? to_string(found->front()) : "refused";
  };
  EXPECT_EQ(first("localhost:5"), "127.0.0.1:5");
  EXPECT_EQ(first("localhost", 7), "127.0.0.1:7");
  EXPECT_EQ(first("192.0.2.1", 7), "192.0.2.1:7");
  EXPECT_EQ(first("192.0.2.1:5", 7), "192.0.2.1:5");
  EXPECT_EQ(first("2001:db8::1", 7), "[2001:db8::1]:7");
  EXPECT_EQ(first("[2001:db8::1]", 7), "[2001:db8::1]:7");
  for (const char* const bad : {"", "7777", ":7777", "10.1", "192.0.2.1:70000", "udp://localhost"})
    EXPECT_EQ(first(bad, 7), "refused") << bad;
  EXPECT_EQ(first("192.0.2.1"), "refused");
}

}  // namespace
}  // namespace backstep::testing
