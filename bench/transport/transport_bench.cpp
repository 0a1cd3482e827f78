// What a connection adds to the cipher under it.

#include "bench/table.hpp"
#include "tools/harness/wire.hpp"

namespace backstep::test {
namespace {

struct Mailbox final : DatagramSink {
  void send(const Address& /*to*/, Bytes datagram) override {
    bytes.assign(datagram.begin(), datagram.end());
  }
  Buffer bytes;
};

void compare_datagram(std::size_t size) {
  Wire wire;
  wire.run(1s);
  Mailbox mailbox;
  const Buffer payload(size);
  // With the calls that a server makes around a datagram on every tick.
  const auto send_and_receive = [&] {
    wire.client->send_unreliable(payload, wire.now, mailbox);
    if (wire.server->receive(client_address, mailbox.bytes, wire.now).dropped) {
      bench::fail("A datagram was dropped.");
    }
    benchmark::DoNotOptimize(wire.server->next_message());
    wire.server->flush(wire.now, mailbox);
  };

  const std::array<std::uint8_t, 7> header{};
  Buffer box(size + tag_size);
  std::uint64_t counter = 0;
  const auto encrypt_and_decrypt = [&] {
    encrypt(box, header, ++counter, development_key);
    return decrypt(box, header, counter, development_key);
  };

  bench::compare(bench::work("send and receive " + bench::size_name(size), send_and_receive),
                 bench::work("the cipher alone", encrypt_and_decrypt));
}

}  // namespace
}  // namespace backstep::test

int main() {
  backstep::prepare_ciphers();
  backstep::bench::heading("Transport, a datagram");
  for (const std::size_t size : {16, 900}) backstep::test::compare_datagram(size);
}
