#pragma once

#include <optional>
#include <vector>

#include <backstep/client/options.hpp>
#include <backstep/client/reports.hpp>

#include "sim/match/match.hpp"

namespace backstep {

/// The latest confirmed ticks of a client's match, as their inputs and a snapshot for each second.
/// Keeping them only copies bytes. Reading them resimulates, in an instance of its own.
class History final : private EventSink {
 public:
  static constexpr Duration max_length = std::chrono::minutes{10};
  /// Past this, the history is shorter than it was asked to be.
  static constexpr std::size_t max_bytes = std::size_t{256} << 20;

  History(GameHandle game, Duration length);

  void note_confirmed(const MatchSetup& setup, const GameData& data,
                      const ConfirmedTick& confirmed);

  [[nodiscard]] std::optional<TickRange> range() const;
  Expected<RawPastTick> read(Tick tick);
  /// What it has of these ticks, as the bytes of a replay file.
  Expected<Buffer> encode(TickRange wanted);

 private:
  /// A snapshot, and the unbroken ticks that follow it.
  struct Chapter {
    struct Entry {
      std::size_t end = 0;  ///< Of its record.
      std::uint64_t digest = 0;
    };

    Tick first;
    Buffer snapshot;
    Buffer records;
    std::vector<Entry> ticks;

    [[nodiscard]] Tick last() const { return first + std::ssize(ticks); }
    /// Each is for a tick after `first`.
    [[nodiscard]] const Entry& entry(Tick tick) const {
      return ticks[static_cast<std::size_t>(tick - first - 1)];
    }
    [[nodiscard]] Bytes record(Tick tick) const;
  };

  void begin_chapter(const ConfirmedTick& confirmed);
  void withdraw_from(Tick tick);
  Expected<> seek(const Chapter& chapter, Tick tick);
  [[nodiscard]] Error lacks(const std::string& what) const;
  void emit(Tick tick, const BackstepEvent& event) override;

  GameHandle game_;
  std::int64_t length_;  ///< In ticks.
  std::optional<MatchSetup> setup_;
  GameData data_;
  std::vector<Chapter> chapters_;
  Chapter spare_;  ///< One that has been dropped, for its memory.

  std::optional<Match> reader_;
  bool is_reader_sound_ = false;  ///< Whether it holds one of the history's ticks.
  std::vector<RawEvent> events_;  ///< Of that tick.
};

}  // namespace backstep
