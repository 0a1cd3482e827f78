#include <gtest/gtest.h>

#include "server/runtime/supervisor/fault.hpp"
#include "server/runtime/supervisor/watchdog.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;
using Kind = Watchdog::Finding::Kind;
using Verdict = FaultRecord::Verdict;

struct Watching : ::testing::Test {
  void begin_call(std::size_t thread, GameCall call, std::uint64_t room) const {
    CallNote& note = vitals->threads[thread];
    note.count += note.is_in_call() ? 2 : 1;
    note.call = call;
    note.room = RoomId{room};
  }

  /// Looks until it finds `kind`, and returns how long that took; or two minutes.
  Duration time_to_find(Kind kind, bool is_shared, const std::function<void()>& meanwhile = [] {}) {
    Duration time{};
    for (; time < 2min; time += Watchdog::interval) {
      meanwhile();
      found = watchdog.look(*vitals, is_shared);
      if (found.kind == kind) break;
    }
    return time;
  }

  std::unique_ptr<Vitals> vitals = std::make_unique<Vitals>();
  Watchdog watchdog;
  Watchdog::Finding found;
};

TEST_F(Watching, ACallThatHoldsUpOtherRoomsHasLessTimeThanOneThatDoesNot) {
  begin_call(0, GameCall::step, 7);
  EXPECT_EQ(time_to_find(Kind::hung, true), 500ms);
  EXPECT_EQ(found.room, RoomId{7});
  begin_call(0, GameCall::step, 7);
  EXPECT_EQ(time_to_find(Kind::hung, false), 5s);
}

TEST_F(Watching, LoadingHasAMinuteOnItsOwnThread) {
  begin_call(3, GameCall::load_data, 9);
  EXPECT_EQ(time_to_find(Kind::hung, true, [&] { ++vitals->turns; }), 60s);
  EXPECT_EQ(found.thread, 3);
  EXPECT_EQ(watchdog.stall(), 0s);
}

TEST_F(Watching, ARoomIsSlowByItsOwnShareOfTheTime) {
  std::uint64_t calls = 0;
  const auto among = [&](std::uint64_t rooms) {
    return [&, rooms] { begin_call(0, GameCall::step, 1 + ++calls % rooms); };
  };
  EXPECT_EQ(time_to_find(Kind::slow, true, among(4)), 2min);
  EXPECT_LE(time_to_find(Kind::slow, false, among(1)), 160ms);
  EXPECT_LE(time_to_find(Kind::slow, true, among(1)), 160ms);
  EXPECT_EQ(found.room, RoomId{1});
  EXPECT_EQ(watchdog.busiest_room(), RoomId{1});
}

TEST_F(Watching, AWorkerThatStandsStillOutsideTheGameIsSilent) {
  EXPECT_EQ(time_to_find(Kind::silent, true, [&] { ++vitals->turns; }), 2min);
  EXPECT_EQ(time_to_find(Kind::silent, true) + Watchdog::interval, 1s);
  ++vitals->turns;
  EXPECT_EQ(time_to_find(Kind::silent, false), 5s);
}

TEST(FaultRecord, TheFirstFaultIsolatesAndTheSecondConvicts) {
  FaultRecord record;
  EXPECT_EQ(record.judge(Fault::Cause::crashed, Tick{5}), Verdict::isolate);
  EXPECT_EQ(record.judge(Fault::Cause::hung, Tick{900}), Verdict::guilty);
}

TEST(FaultRecord, KillsCountOnlyIfTheyKeepComingAtOneTick) {
  FaultRecord record;
  for (const std::int64_t tick : {1, 2, 2, 3, 4, 4}) {
    EXPECT_EQ(record.judge(Fault::Cause::killed, Tick{tick}), Verdict::blameless);
  }
  EXPECT_EQ(record.judge(Fault::Cause::killed, Tick{4}), Verdict::isolate);
  EXPECT_EQ(record.judge(Fault::Cause::killed, Tick{4}), Verdict::guilty);
}

}  // namespace
}  // namespace backstep
