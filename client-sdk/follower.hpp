#pragma once

#include <array>
#include <optional>

#include <backstep/client/options.hpp>

#include "client-sdk/desync_reporter.hpp"
#include "client-sdk/predictor.hpp"
#include "protocol/tick_stream.hpp"

namespace backstep {

/// Follows the stream of sealed ticks: confirms each, checks it against the server's digest, and
/// repairs the state when they differ.
class Follower {
 public:
  /// What the follower works with. All of it must outlive it.
  struct Parts {
    const PlayOptions& options;
    StreamReceiver& stream;
    LocalSeats& local;
    EventTracker& events;
    DesyncReporter& reporter;
    ClientStats& stats;
  };

  Follower(Predictor predictor, Parts parts) : predictor_(std::move(predictor)), parts_(parts) {}

  Predictor& predictor() { return predictor_; }
  [[nodiscard]] const Predictor& predictor() const { return predictor_; }

  /// Goes on from a snapshot, whose next tick lies at `offset` in the stream.
  Expected<> load(Bytes snapshot, StreamOffset offset);
  /// Goes on from the confirmed tick, in a stream that has begun anew at `offset`.
  Expected<> rebase(StreamOffset offset);

  /// Confirms up to `most` of the ticks that have arrived, and none after `last`.
  Expected<> confirm(Tick last, std::int64_t most);

  /// The newest sealed tick that has arrived, confirmed or not.
  Tick newest_arrived();

  /// Whether the confirmed state is known to be wrong, until a snapshot comes.
  [[nodiscard]] bool diverged() const { return diverged_; }

  /// Corrupts the first tick from `tick` on that is confirmed.
  void corrupt(Tick tick, std::uint64_t seed) { planned_corruption_ = {tick, seed}; }
  [[nodiscard]] const std::optional<Corruption>& corruption() const { return corruption_; }

 private:
  struct PlannedCorruption {
    Tick tick;
    std::uint64_t seed = 0;
  };

  StreamOffset& end_of(Tick tick) {
    return ends_[static_cast<std::size_t>(tick.number) % ends_.size()];
  }
  [[nodiscard]] bool agrees_with(const StreamEntry& entry) const;
  Expected<> confirm_one(const StreamEntry& entry);
  Expected<> repair(const StreamEntry& entry);
  void note_confirmed(std::optional<Bytes> record);

  Predictor predictor_;
  Parts parts_;
  /// Where in the stream each of the ticks in the match's history ends.
  std::array<StreamOffset, std::bit_ceil(HistoryBudget::least_ticks)> ends_{};
  Tick arrived_;
  StreamOffset arrived_end_ = 0;
  bool diverged_ = false;
  std::optional<PlannedCorruption> planned_corruption_;
  std::optional<Corruption> corruption_;
};

}  // namespace backstep
