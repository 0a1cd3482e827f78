#include <algorithm>

#include <gtest/gtest.h>

#include "sim/match/snapshot_history.hpp"
#include "sim/match/tick_record.hpp"
#include "sim/match/timeline.hpp"
#include "tests/support/random_inputs.hpp"

namespace backstep::testing {
namespace {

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
    EXPECT_EQ(timeline.load(snapshot).has_value(), flags == 0 || (flags < 8 && flags % 2 == 1))
        << flags;
  }
}

TEST(Records, EndInTheSeatsWhosePresenceHasChanged) {
  const BackstepGame game{.max_players = 4, .input_size = 1};
  SeatInputs before(game);
  expect_next(before, {.joins = {{.seat = 0}, {.seat = 2}}});
  before.set_disconnected(Seat{0}, true);
  SeatInputs after = before;
  after.set_disconnected(Seat{0}, false);
  after.set_disconnected(Seat{2}, true);
  Buffer storage;
  const Bytes written = write_record(before, after, {}, storage);
  Buffer record(written.begin(), written.end());

  TickMessages messages;
  SeatInputs read = before;
  ASSERT_TRUE(read_record(game, record, read, messages));
  EXPECT_EQ(read, after);
  // It lasts, so later ticks cost nothing.
  EXPECT_TRUE(write_record(after, after, {}, storage).empty());

  read = before;
  read.reset(Seat{2}, false);
  EXPECT_FALSE(read_record(game, record, read, messages));
  read = before;
  record.push_back(0);
  EXPECT_FALSE(read_record(game, record, read, messages));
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

}  // namespace
}  // namespace backstep::testing
