#include "room/input_inbox.hpp"

#include "protocol/input_window.hpp"

namespace backstep {

InputInbox::InputInbox(const LoadedGame& game)
    : game_(&game),
      period_(game.duration_of(1)),
      late_ticks_(game.ticks_in(late_input_limit)),
      inputs_(game.table().input_size,
              static_cast<std::size_t>(late_ticks_ + 1 + input_horizon(game.table()))),
      carried_(game.table().input_size),
      merged_(game.table().input_size) {}

void InputInbox::offer(Tick tick, Bytes input, Tick open, Duration lateness) {
  if (inputs_.contains(tick)) return;
  note_lateness(lateness);
  if (open - tick > late_ticks_) return;
  const MutableBytes stored = inputs_.store(tick, input);
  game_->check_input(stored);
  newest_ = std::max(newest_.value_or(tick), tick);
  if (tick < open) carry(tick, stored);
}

void InputInbox::carry(Tick tick, Bytes input) {
  if (carried_tick_ > tick) return game_->merge_input(input, carried_);
  std::ranges::copy(input, merged_.begin());
  if (carried_tick_) game_->merge_input(carried_, merged_);
  carried_.swap(merged_);
  carried_tick_ = tick;
}

bool InputInbox::take(Tick open, MutableBytes input) {
  const std::optional<Bytes> on_time = inputs_.find(open);
  if (on_time) {
    std::ranges::copy(*on_time, input.begin());
    last_on_time_ = open;
  } else if (punctual_) {
    note_lateness(Duration::max());
  }
  if (carried_tick_) {
    // A seat that is always late still steers, by the newest that is known of it.
    if (*carried_tick_ > last_on_time_) {
      std::ranges::copy(carried_, input.begin());
    } else {
      game_->merge_input(carried_, input);
    }
    game_->check_input(input);
    carried_tick_.reset();
  }
  return on_time.has_value();
}

void InputInbox::note_lateness(Duration lateness) {
  // Averaging how late, rather than how often, bounds what lateness on purpose can cost the others.
  // The caps let one long outage count no more than a few late ticks, and be forgiven as quickly.
  const Duration sample = std::clamp(lateness, Duration::zero(), 2 * period_);
  mean_lateness_ = std::min(mean_lateness_ + (sample - mean_lateness_) / 32, period_ * 3 / 4);
  punctual_ = mean_lateness_ < (punctual_ ? period_ / 2 : period_ * 2 / 5);
}

}  // namespace backstep
