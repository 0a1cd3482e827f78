#include "server/runtime/worker/messages.hpp"

#include <gtest/gtest.h>

namespace backstep {
namespace {

Report an_ending() {
  return report::Event{RoomId{5}, room_event::MatchEnded{MatchId{9},
                                                         {Tick{40}, 77, EndReason::stopped, {1, 2}},
                                                         88,
                                                         {{PlayerId{3}, Seat{1}, Tick{2}}},
                                                         "why"}};
}

TEST(WorkerMessages, ArriveAsTheyWereSent) {
  const Report report = decode_report(encode_report(an_ending())).value();
  const auto& ended = std::get<room_event::MatchEnded>(std::get<report::Event>(report).event);
  EXPECT_EQ(ended.end.result, (Buffer{1, 2}));
  EXPECT_EQ(ended.players.at(0).player, PlayerId{3});
  EXPECT_EQ(ended.failure, "why");
}

TEST(WorkerMessages, ThatAreCutShortAreRefused) {
  const Buffer bytes = encode_report(an_ending());
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_FALSE(decode_report(Bytes(bytes).first(size))) << size;
}

TEST(WorkerMessages, ThatAreDamagedGiveNoLengthOrIndexOutOfBounds) {
  const Buffer bytes = encode_report(an_ending());
  std::size_t refused = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    Buffer damaged = bytes;
    damaged[i] = 0x7f;
    const std::optional<Report> report = decode_report(damaged);
    refused += report ? 0 : 1;
    if (!report) continue;
    const auto& ended = std::get<room_event::MatchEnded>(std::get<report::Event>(*report).event);
    EXPECT_LE(ended.end.reason, EndReason::stopped);
    EXPECT_LE(ended.failure.size() + ended.end.result.size() + ended.players.size(), bytes.size());
  }
  EXPECT_GT(refused, 3 * sizeof(std::uint64_t));
}

}  // namespace
}  // namespace backstep
