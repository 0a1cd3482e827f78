#pragma once

#include <array>
#include <optional>

#include <backstep/client/options.hpp>

#include "client-sdk/core/connection/desync_reporter.hpp"
#include "client-sdk/core/prediction/predictor.hpp"
#include "protocol/tick_stream.hpp"

namespace backstep {

/// Follows the stream of sealed ticks: confirms each, checks it against the server's digest, and
/// repairs the state when they differ.
class Follower {
 public:
  /// What the follower works with. All of it must outlive it.
  struct Parts {
    const std::function<void(const ConfirmedTick&)>& on_confirmed;
    StreamReceiver& stream;
    LocalSeats& local;
    EventTracker& events;
    DesyncReporter& reporter;
    ClientStats& stats;
  };

  /// `max_depth` is as for a Predictor.
  Follower(Match match, std::int64_t max_depth, Parts parts)
      : predictor_(std::move(match), max_depth, parts.events), parts_(parts) {}

  Predictor& predictor() { return predictor_; }
  [[nodiscard]] const Predictor& predictor() const { return predictor_; }

  /// Goes on from a snapshot, whose next tick lies at `offset` in the stream.
  Expected<> load(Bytes snapshot, StreamOffset offset);
  /// Goes on from the confirmed tick, in a stream that has begun anew at `offset`.
  Expected<> rebase(StreamOffset offset);

  /// Looks at what the stream has gained. Call it before the next two.
  void note_arrivals();
  /// The newest sealed tick that has arrived, confirmed or not.
  [[nodiscard]] Tick newest_arrived() const { return arrived_; }
  /// Confirms up to `most` of the ticks that have arrived, and none after `last`.
  Expected<> confirm(Tick last, std::int64_t most);

  /// Where the confirmed tick ends in the stream.
  StreamOffset confirmed_end() { return end_of(predictor_.confirmed()); }

  /// Whether the confirmed state is known to be wrong, until a snapshot comes.
  [[nodiscard]] bool diverged() const { return diverged_; }

 private:
  StreamOffset& end_of(Tick tick) {
    return ends_[static_cast<std::size_t>(tick.number) % ends_.size()];
  }
  [[nodiscard]] bool agrees_with(const StreamEntry& entry) const;
  Expected<> confirm_one(const StreamEntry& entry);
  Expected<> repair(const StreamEntry& entry);
  void note_confirmed(std::optional<Bytes> record);

  Predictor predictor_;
  Parts parts_;
  /// Where in the stream each of the ticks with a snapshot ends.
  std::array<StreamOffset, std::bit_ceil(std::size_t{Predictor::kept_ticks})> ends_{};
  Tick arrived_;
  StreamOffset arrived_end_ = 0;
  bool diverged_ = false;
};

}  // namespace backstep
