#include <benchmark/benchmark.h>

#include "tests/protocol/wire.hpp"

namespace backstep::test {
namespace {

constexpr std::size_t payload_size = 16;

/// The floor under tick_datagram: one box sealed, and opened.
void cipher_alone(benchmark::State& state) {
  prepare_ciphers();
  const std::array<std::uint8_t, 7> header{};
  std::array<std::uint8_t, payload_size + tag_size> box{};
  std::uint64_t counter = 0;
  for ([[maybe_unused]] auto _ : state) {
    seal_box(box, header, ++counter, development_key);
    benchmark::DoNotOptimize(open_box(box, header, counter, development_key));
  }
}
BENCHMARK(cipher_alone);

/// One datagram sent and received, with the calls that a server makes around it on every tick.
void tick_datagram(benchmark::State& state) {
  struct Mailbox final : DatagramSink {
    void send(const Address& /*to*/, Bytes datagram) override {
      bytes.assign(datagram.begin(), datagram.end());
    }
    Buffer bytes;
  } mailbox;
  Wire wire;
  wire.run(1s);
  const std::array<std::uint8_t, payload_size> payload{};
  for ([[maybe_unused]] auto _ : state) {
    wire.client->send_unreliable(payload, wire.now, mailbox);
    if (wire.server->receive(client_address, mailbox.bytes, wire.now).dropped) {
      state.SkipWithError("A datagram was dropped.");
      break;
    }
    benchmark::DoNotOptimize(wire.server->next_message());
    wire.server->flush(wire.now, mailbox);
  }
}
BENCHMARK(tick_datagram);

}  // namespace
}  // namespace backstep::test
