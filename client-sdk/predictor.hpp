#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "client-sdk/event_tracker.hpp"
#include "client-sdk/local_seats.hpp"
#include "sim/match.hpp"

namespace backstep {

/// Runs the one instance of the game ahead of the confirmed ticks, and rolls it back when a sealed
/// tick turns out otherwise than predicted.
///
/// The instance holds the state of head(). Each tick from the confirmed one up to before the head
/// has a copy, so a tick that was predicted rightly is hashed from its copy and never stepped
/// again.
class Predictor {
 public:
  /// It will predict up to `max_depth` ticks, or fewer if their copies would not fit in memory.
  /// `events` must outlive it.
  Predictor(Match match, std::int64_t max_depth, EventTracker& events);

  [[nodiscard]] const Match& match() const { return match_; }
  [[nodiscard]] Tick confirmed() const { return match_.tick(); }
  [[nodiscard]] Tick head() const { return head_; }
  [[nodiscard]] std::int64_t max_depth() const { return max_depth_; }
  /// How the head's step left the match.
  [[nodiscard]] MatchFlags head_flags() const {
    return head_ == confirmed() ? match_.timeline().flags() : slot(head_).flags;
  }

  /// Replaces everything by a snapshot.
  Expected<> load(Bytes snapshot);

  /// Confirms the next tick. If it was mispredicted, the head falls back to it.
  Expected<> confirm(Bytes record);
  /// The same, but flips one bit of the resulting state. Returns the path of the field.
  Expected<std::string> confirm_corrupted(Bytes record, std::uint64_t seed);

  /// Brings the head back to the confirmed tick.
  Expected<> drop_predictions() { return rewind_to(confirmed()); }

  /// Predicts one tick more. The head must be less than max_depth() past the confirmed tick.
  Expected<> predict(const LocalSeats& local);

  /// The native state of a game with a flat one, if that of `tick` is at hand.
  [[nodiscard]] const void* flat_state(Tick tick) const;

  /// The head's state as the first rollback since forget_revision() found it, and as it was when
  /// the head was back at that tick.
  [[nodiscard]] std::optional<RawRevision> revision() const {
    return revised_ == Revised::fully ? std::optional(revision_) : std::nullopt;
  }
  void forget_revision() { revised_ = Revised::not_at_all; }

  /// How many steps have been run, and the depth of the deepest rollback, since the last call.
  struct Effort {
    std::int64_t steps = 0;
    std::int64_t rollback_depth = 0;
  };
  Effort take_effort() { return std::exchange(effort_, {}); }

 private:
  /// What was assumed for one tick, and what came of it.
  struct Prediction {
    SeatInputs inputs;
    Buffer commanding_seats;  ///< The sender of each command, in order.
    MatchFlags flags;
    Bytes copy;
  };

  enum class Revised : std::uint8_t { not_at_all, partly, fully };

  struct alignas(64) Line {
    std::uint8_t bytes[64];
  };

  [[nodiscard]] std::size_t index_of(Tick tick) const {
    return static_cast<std::size_t>(tick.number) % predictions_.size();
  }
  Prediction& slot(Tick tick) { return predictions_[index_of(tick)]; }
  [[nodiscard]] const Prediction& slot(Tick tick) const { return predictions_[index_of(tick)]; }
  [[nodiscard]] bool was_foreseen() const;
  Expected<> rewind_to(Tick tick);
  Expected<> step_open_tick();
  Expected<> copy_head(std::size_t index, Bytes& copy);
  Expected<> note_stepped();

  Match match_;
  EventTracker* events_;
  std::size_t lines_per_copy_;
  std::int64_t max_depth_;
  std::vector<Prediction> predictions_;
  std::unique_ptr<Line[]> copies_;  ///< One for each prediction, then two for the revision.
  RawRevision revision_;
  Revised revised_ = Revised::not_at_all;
  TickMessages messages_;
  Tick head_;
  Effort effort_;
};

}  // namespace backstep
