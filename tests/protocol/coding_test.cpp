// The codings of ticks and inputs, as properties over seeded random cases.

#include <algorithm>

#include <gtest/gtest.h>

#include <backstep/game/options.hpp>
#include <backstep/math/random.hpp>

#include "protocol/input_window.hpp"
#include "protocol/link.hpp"
#include "protocol/tick_stream.hpp"
#include "room/route_table.hpp"
#include "sim/snapshot_history.hpp"
#include "sim/tick_record.hpp"
#include "sim/timeline.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

Buffer random_bytes(Random& random, std::size_t size) {
  Buffer bytes(size);
  for (std::uint8_t& byte : bytes) byte = std::uint8_t(random.next());
  return bytes;
}

/// Leaves it, nudges it or replaces some of it.
void vary(Random& random, MutableBytes input) {
  for (int changes = random.below(4) * random.below(3); changes > 0; --changes) {
    input[random.below(input.size())] +=
        std::uint8_t(random.below(2) == 0 ? random.between(-9, 9) : random.below(256));
  }
}

TEST(TickRecords, RoundTripForAnySeatsInputsAndMessages) {
  for (std::uint64_t seed = 0; seed < 64; ++seed) {
    Random random(seed);
    const BackstepGame game{.max_players = random.between(1U, 128U),
                            .input_size = std::uint32_t(seed + 1)};
    const Buffer payload = random_bytes(random, BACKSTEP_MAX_COMMAND_SIZE);
    const auto some = [&](std::size_t most) {
      return BackstepBytes{payload.data(), random.below(most + 1)};
    };
    SeatInputs decoded(game);
    Buffer storage;
    for (int tick = 0; tick < 100; ++tick) {
      TickMessages sent;
      const Seat seat = seat_at(random.below(game.max_players));
      if (decoded.occupied(seat))
        sent.leaves.push_back({seat.index, std::uint8_t(random.below(3))});
      if (random.below(4) != 0)
        sent.joins.push_back({seat.index, random.next64(), some(256), some(256)});
      if (random.below(4) == 0)
        sent.commands.push_back({BACKSTEP_SERVER_SEAT, some(payload.size())});
      SeatInputs expected = decoded;
      expect_next(expected, sent);
      SeatInputs actual = expected;
      for (std::size_t i = 0; i < actual.seat_count(); ++i) {
        if (!actual.occupied(seat_at(i))) continue;
        vary(random, actual.input(seat_at(i)));
        actual.set(seat_at(i), actual.input(seat_at(i)), random.below(9) == 0);
      }

      const Bytes record = write_record(expected, actual, sent, storage);
      TickMessages got;
      SeatInputs scratch = decoded;
      EXPECT_TRUE(record.size() < 2 ||
                  !read_record(game, record.first(record.size() - 1), scratch, got));
      ASSERT_TRUE(read_record(game, record, decoded, got));
      ASSERT_EQ(decoded, actual);
      Buffer again;
      ASSERT_TRUE(std::ranges::equal(write_record(expected, decoded, got, again), record));
    }
  }
}

TEST(TickRecords, HaveTheDocumentedBits) {
  const BackstepGame game{.max_players = 4, .input_size = 2};
  SeatInputs expected(game);
  expected.reset(Seat{2}, true);
  Buffer storage;
  EXPECT_TRUE(write_record(expected, expected, {}, storage).empty());

  SeatInputs actual = expected;
  actual.set(Seat{2}, Buffer{0xfd, 0x81}, true);
  // From the first bit: no lists 0; one seat 010; skip two 011; missing 1; both bytes 11;
  // a step 1 of -3 1011; a new byte 0 of 0x81 10000001.
  const Bytes record = write_record(expected, actual, {}, storage);
  EXPECT_EQ(Buffer(record.begin(), record.end()), (Buffer{0b1110'0100, 0b0110'1111, 0x81}));
}

TEST(Snapshots, HoldOnlySeatFlagsThatAMatchCanReach) {
  const BackstepGame game{.max_players = 1, .input_size = 1};
  Timeline timeline(game);
  const TickMessages messages{.joins = {{.seat = 0}}};
  SeatInputs inputs(game);
  expect_next(inputs, messages);
  Buffer record;
  ASSERT_TRUE(timeline.open(write_record(inputs, inputs, messages, record)));
  Buffer snapshot(timeline.saved_size());
  timeline.save(snapshot);

  constexpr std::size_t flags_offset = 24;
  for (int flags = 0; flags < 256; ++flags) {
    snapshot[flags_offset] = std::uint8_t(flags);
    EXPECT_EQ(timeline.load(snapshot).has_value(), flags == 0 || flags == 1 || flags == 3) << flags;
  }
}

TEST(InputWindows, DeliverEachInputOnceAndRightOverAnyLink) {
  for (const std::size_t size :
       {std::size_t{1}, std::size_t{8}, std::size_t{9}, max_connection_input_size}) {
    Random random(size);
    const Impairment rough{.delay = 30ms, .jitter = 25ms, .loss = 0.2, .duplication = 0.1};
    Link up(rough, 1);
    Link down(rough, 2);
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

TEST(SnapshotHistory, KeepsTheNewestIntactWhateverTheirSizes) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    Random random(seed);
    const HistoryBudget budget{random.below(40U), random.below(3000U)};
    SnapshotHistory history(100, budget);
    std::vector<Buffer> kept;
    for (Tick tick; tick < Tick{500}; ++tick) {
      kept.push_back(random_bytes(random, random.below(3) == 0 ? 100 : random.between(1U, 100U)));
      std::uint8_t* const room = history.prepare();
      std::fill_n(room, 100, 0xee);
      std::ranges::copy(kept.back(), room);
      history.commit(tick, kept.back().size());
      ASSERT_LE(history.oldest(), std::max(tick - 2, Tick{0}));
      for (Tick old = history.oldest(); old <= tick; ++old) {
        ASSERT_TRUE(std::ranges::equal(history.find(old).value(), kept[std::size_t(old.number)]));
      }
    }
  }
}

TEST(SnapshotHistory, KeepsAllItsTicksWhenTheyDouble) {
  constexpr std::int64_t ticks = 240;
  for (Tick growth{300}; growth < Tick{900}; growth = growth + 37) {
    SnapshotHistory history(1000, {ticks, SIZE_MAX});
    for (Tick tick; tick < Tick{1500}; ++tick) {
      history.prepare();
      history.commit(tick, tick < growth ? 100 : 200);
      ASSERT_EQ(history.oldest(), std::max(tick - (ticks - 1), Tick{0}));
    }
  }
}

TEST(RouteTable, FindsJustWhatIsInItWhileItGrowsAndItsSerialsWrap) {
  Random random(1);
  RouteTable<int> table(7, (1 << 24) - 1000);
  std::vector<std::pair<ConnectionId, int>> live;
  std::vector<ConnectionId> gone;
  for (int step = 0; step < 3000; ++step) {
    if (live.empty() || random.below(5) < 3) {
      live.emplace_back(table.unused_id(), step);
      ASSERT_EQ(worker_of(live.back().first), 7);
      table.add(live.back().first, step);
    } else {
      std::swap(live[random.below(live.size())], live.back());
      table.remove(gone.emplace_back(live.back().first));
      live.pop_back();
    }
    ASSERT_EQ(table.size(), live.size());
    if (step % 100 != 0) continue;
    for (const auto& [id, route] : live) ASSERT_TRUE(table.find(id) && *table.find(id) == route);
    for (const ConnectionId id : gone) ASSERT_EQ(table.find(id), nullptr);
  }
}

TEST(Options, AreReadAsPeopleTypeThem) {
  const Options options(" map = canyon ,seconds=5, fog,seconds=90\r\n");
  EXPECT_EQ(options.find("map"), "canyon");
  EXPECT_EQ(options.find("fog"), "");
  EXPECT_EQ(options.find("ma"), std::nullopt);
  EXPECT_EQ(*options.integer("seconds", 1, 1, 100), 90);
  EXPECT_EQ(*options.integer("lives", 3, 1, 9), 3);
  EXPECT_EQ(options.integer("seconds", 1, 1, 60).error().message,
            "the option seconds is '90', but must be a whole number from 1 to 60");
  EXPECT_EQ(DataSource(options, ".").read("maps/../../secret").error().code,
            ErrorCode::invalid_argument);
  EXPECT_EQ(DataSource(options, ".").read("/secret").error().code, ErrorCode::invalid_argument);
}

}  // namespace
}  // namespace backstep
