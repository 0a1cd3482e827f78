#include <algorithm>

#include <gtest/gtest.h>

#include "protocol/input_window.hpp"
#include "protocol/tick_stream.hpp"
#include "tests/support/random_inputs.hpp"
#include "transport/impairment/impaired_link.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

TEST(InputWindows, DeliverEachInputOnceAndRightOverAnyLink) {
  for (const std::size_t size :
       {std::size_t{1}, std::size_t{8}, std::size_t{9}, max_connection_input_size}) {
    Random random(size);
    const Impairment rough{.delay = 30ms, .jitter = 25ms, .loss = 0.2, .duplication = 0.1};
    ImpairedLink up(rough, 1);
    ImpairedLink down(rough, 2);
    InputSender sender(size, 64);
    InputReceiver receiver(size);
    const Tick first{65'000};
    std::vector<Buffer> truth;
    std::vector<int> deliveries(2000);
    sender.restart(first);
    Buffer input(size);
    for (Tick tick = first; tick < first + std::ssize(deliveries); ++tick) {
      const Instant now{tick.number * 16ms};
      vary(random, input);
      sender.add(tick, truth.emplace_back(input));
      std::array<std::uint8_t, max_unreliable_size> packet{};
      BitWriter out(packet);
      sender.advance_window();
      sender.write_window(out);
      up.push({}, out.finish(), now);
      while (const std::optional<Datagram> arrived = up.pop(now)) {
        BitReader in(arrived->bytes);
        const InputReceiver::Fresh fresh = receiver.read_window(in, tick).value();
        for (std::uint64_t mask = fresh.mask; mask != 0; mask &= mask - 1) {
          const Tick got = fresh.first + std::countr_zero(mask);
          ++deliveries.at(std::size_t(got - first));
          ASSERT_TRUE(std::ranges::equal(receiver.input(got), truth.at(std::size_t(got - first))));
        }
        const auto newest = std::uint16_t(receiver.newest().value().number);
        down.push({}, std::bit_cast<std::array<std::uint8_t, 2>>(newest), now);
      }
      while (const std::optional<Datagram> ack = down.pop(now))
        sender.acknowledge(ack->bytes[0] | ack->bytes[1] << 8U);
    }
    EXPECT_EQ(std::ranges::max(deliveries), 1);
    // The widest inputs fit only three to a packet, so a few are lost with all their copies.
    EXPECT_GE(std::ranges::count(deliveries, 1), size < 64 ? 1990 : 1960) << size;
  }
}

TEST(TickStream, ArrivesWholeFromPiecesInAnyOrder) {
  Random random(1);
  StreamBuffer sent;
  std::vector<Buffer> records;
  for (std::uint64_t i = 0; i < 300; ++i) {
    sent.append_entry(
        i, records.emplace_back(random_bytes(random, random.below(i % 50 == 0 ? 5000U : 9U))));
  }
  StreamReceiver receiver;
  while (receiver.received() < sent.end()) {
    const StreamOffset begin = random.between<StreamOffset>(-100, sent.end());
    const StreamRange piece{std::max<StreamOffset>(begin, 0),
                            std::min(begin + 100 + random.below(100), sent.end())};
    receiver.receive(std::uint32_t(piece.begin), sent.view(piece));
  }
  StreamOffset offset = 0;
  for (std::size_t i = 0; i < records.size(); ++i) {
    const StreamEntry entry = receiver.entry_at(offset).value();
    ASSERT_EQ(entry.check, i);
    ASSERT_TRUE(std::ranges::equal(entry.record, records[i]));
    offset = entry.end;
  }
  EXPECT_FALSE(receiver.entry_at(offset));
}

}  // namespace
}  // namespace backstep::testing
