#pragma once

#include <array>
#include <optional>
#include <vector>

#include "client-sdk/core/prediction/event_tracker.hpp"
#include "client-sdk/core/prediction/local_seats.hpp"
#include "client-sdk/core/prediction/state_pool.hpp"
#include "sim/match/match.hpp"

namespace backstep {

/// A hook for tools: it may change the state of a tick that is being confirmed, after the step and
/// before the hash.
class StateEditor {
 public:
  [[nodiscard]] virtual bool edits(Tick tick) const = 0;
  virtual Expected<> edit(Tick tick, GameInstance& instance) = 0;

 protected:
  ~StateEditor() = default;
};

/// Runs the one instance of the game ahead of the confirmed ticks, and rolls it back when a sealed
/// tick turns out otherwise than predicted.
///
/// The instance holds the state of head(). Each predicted tick has a copy, so one that was
/// predicted rightly is hashed from its copy and never stepped again. Unless the state is flat,
/// that copy is its serialized form, and becomes the tick's snapshot where it lies.
class Predictor {
 public:
  /// How many of the newest confirmed ticks have a snapshot.
  static constexpr std::int64_t kept_ticks = 3;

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

  /// The snapshots of the ticks from oldest_kept() to the confirmed one; nothing for any other.
  [[nodiscard]] std::optional<Bytes> snapshot(Tick tick) const;
  [[nodiscard]] Tick oldest_kept() const { return std::max(loaded_, confirmed() - kept_ticks + 1); }

  /// Replaces everything by a snapshot, which may be one of its own.
  Expected<> load(Bytes snapshot);

  /// Confirms the next tick. If it was mispredicted, the head falls back to it.
  Expected<> confirm(Bytes record);
  /// Null for none. It must outlive the predictor.
  void set_editor(StateEditor* editor) { editor_ = editor; }

  /// Brings the head back to the confirmed tick.
  Expected<> drop_predictions() { return rewind_to(confirmed()); }

  /// Predicts one tick more. The head must be less than max_depth() past the confirmed tick.
  Expected<> predict(LocalSeats& local);

  /// The native state of a game with a flat one, if that of `tick` is at hand.
  [[nodiscard]] const void* flat_state(Tick tick) const;

  /// The head's state as the first rollback since forget_revision() found it, and as it was when
  /// the head was back at that tick.
  [[nodiscard]] std::optional<RawRevision> revision() const;
  void forget_revision() {
    revision_.before.reset();
    revision_.after.reset();
  }

  /// How many steps have been run, and the depth of the deepest rollback, since the last call.
  struct Effort {
    std::int64_t steps = 0;
    std::int64_t rollback_depth = 0;
  };
  Effort take_effort() { return std::exchange(effort_, {}); }

 private:
  using Lease = StatePool::Lease;

  /// What was assumed for one tick, and what came of it.
  struct Prediction {
    Lease copy;  ///< With the inputs in its headroom. The confirmed tick's is made when needed.
    std::size_t inputs_size = 0;
    Buffer commanding_seats;  ///< The sender of each command, in order.
    MatchFlags flags;
  };

  struct Kept {
    Lease owner;  ///< None for a snapshot that was loaded, which the match holds.
    Bytes snapshot;
  };

  struct Revision {
    Tick tick;
    Lease before;
    Lease after;
  };

  /// For rings whose size is a power of two.
  static auto& element(auto& ring, Tick tick) {
    return ring[static_cast<std::size_t>(tick.number) & (ring.size() - 1)];
  }
  Prediction& slot(Tick tick) { return element(predictions_, tick); }
  [[nodiscard]] const Prediction& slot(Tick tick) const { return element(predictions_, tick); }
  [[nodiscard]] bool was_foreseen() const;
  Expected<> rewind_to(Tick tick);
  Expected<> step_open_tick();
  Expected<> close_open_tick(MatchFlags flags);
  Expected<> copy_head();

  Match match_;
  EventTracker* events_;
  StateEditor* editor_ = nullptr;
  std::int64_t max_depth_;
  Tick head_;
  Tick loaded_;
  Effort effort_;
  SeatInputs inputs_;  ///< Of the head, while that is predicted.
  TickMessages messages_;
  StatePool pool_;
  std::vector<Prediction> predictions_;
  std::array<Kept, std::bit_ceil(std::size_t{kept_ticks})> kept_;
  Revision revision_;
};

}  // namespace backstep
