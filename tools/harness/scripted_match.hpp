#pragma once

#include <backstep/state_hash.hpp>

#include "replay/replay_encoder.hpp"
#include "sim/match/match.hpp"
#include "sim/match/tick_record.hpp"

namespace backstep::testing {

/// A match that needs no room: its players join on the first tick, and each changes a byte of
/// input on about every third.
class ScriptedMatch {
 public:
  ScriptedMatch(const BackstepGame& table, const std::string& options, std::uint8_t players)
      : game_(*LoadedGame::open(table)),
        header_{game_->identity(),
                {.id = MatchId{0xabc},
                 .seed = UINT64_MAX,
                 .options = options,
                 .roster = {{PlayerId{7}, Seat{0}, {1, 2, 3}}}},
                "lobby\x1b[31m\xc2\x9b",
                1'800'000'000},
        match_(*Match::create(game_, {}, options)),
        players_(players) {
    static_cast<void>(match_.start(header_.setup));
  }

  [[nodiscard]] const GameHandle& game() const { return game_; }
  [[nodiscard]] const ReplayHeader& header() const { return header_; }
  [[nodiscard]] const Match& match() const { return match_; }
  [[nodiscard]] std::uint64_t digest() const { return match_.timeline().digest(); }

  /// Plays a tick, and returns its record.
  Bytes step() {
    TickMessages messages;
    for (std::uint8_t seat = 0; seat < players_ && match_.tick() == Tick{0}; ++seat) {
      messages.joins.push_back({.seat = seat, .id = 7U + seat});
    }
    SeatInputs expected = match_.timeline().inputs();
    expect_next(expected, messages);
    SeatInputs actual = expected;
    for (std::uint8_t seat = 0; seat < players_; ++seat) {
      const std::uint64_t random = chain_digest(match_.tick().number, seat);
      if (random % 3 == 0) actual.input(Seat{seat})[0] = static_cast<std::uint8_t>(random >> 8);
    }
    const Bytes record = write_record(expected, actual, messages, record_);
    static_cast<void>(match_.advance(record));
    return record;
  }

  /// Plays up to `last` as a server would record it, appending to `file` every `flush_ticks`.
  void record(ReplayEncoder& encoder, Tick last, Buffer& file, std::int64_t flush_ticks = 7) {
    SnapshotSchedule snapshots(header_.game.tick_rate, match_.tick());
    while (match_.tick() < last) {
      const Bytes record = step();
      encoder.tick(match_.tick(), record, digest());
      if (snapshots.due(match_.tick(), match_.snapshot().size())) {
        encoder.snapshot(match_.snapshot());
        snapshots.taken(match_.tick());
      }
      if (match_.tick().number % flush_ticks == 0) flush(encoder, file);
    }
    flush(encoder, file);
  }

  /// A whole file, from the present tick to `last`.
  Buffer record_all(Tick last, std::int64_t flush_ticks = 7) {
    Buffer file;
    ReplayEncoder encoder = ReplayEncoder::start(header_, match_.snapshot());
    record(encoder, last, file, flush_ticks);
    encoder.end(end());
    flush(encoder, file);
    return file;
  }

  [[nodiscard]] MatchEnd end() const {
    const StepRequests& asked = match_.instance().requests();
    return {match_.tick(), digest(),
            asked.flags.finished ? EndReason::finished : EndReason::stopped, asked.result};
  }

  static void flush(ReplayEncoder& encoder, Buffer& file) {
    const Buffer bytes = encoder.take();
    file.insert(file.end(), bytes.begin(), bytes.end());
  }

 private:
  GameHandle game_;
  ReplayHeader header_;
  Match match_;
  std::uint8_t players_;
  Buffer record_;
};

}  // namespace backstep::testing
