#include "room/sealing/input_inbox.hpp"

#include "base/copy_bytes.hpp"
#include "protocol/input_window.hpp"

namespace backstep {

InputInbox::InputInbox(const LoadedGame& game)
    : game_(&game),
      period_(game.duration_of(1)),
      tolerance_(game.duration_of(game.table().tolerance)),
      late_ticks_(game.ticks_in(late_input_limit)),
      inputs_(game.table().input_size,
              static_cast<std::size_t>(late_ticks_ + 1 + input_horizon(game.table()))),
      carried_(game.table().input_size),
      merged_(game.table().input_size),
      // One stall of the whole tolerance, which also delays the ticks behind it, is within credit.
      debt_limit_(12 * period_ + tolerance_ * (game.table().tolerance + 1) / 2) {}

void InputInbox::offer(Tick tick, Bytes input, Tick open, Instant due, Instant now) {
  if (has(tick)) return;
  if (tick == open) note_wait(open, due, now);
  // Being late costs nobody once the tick is sealed, but it is no sign of recovery either.
  if (tick < open && now > due && !punctual_)
    debt_ = std::max(debt_, std::min(debt_ + period_, debt_limit_));
  if (open - tick > late_ticks_) return;
  const MutableBytes stored = inputs_.store(tick, input);
  game_->check_input(stored);
  newest_ = std::max(newest_.value_or(tick), tick);
  if (tick < open) carry(tick, stored);
}

void InputInbox::carry(Tick tick, Bytes input) {
  if (carried_tick_ > tick) return game_->merge_input(input, carried_);
  copy_bytes(input, merged_);
  if (carried_tick_) game_->merge_input(carried_, merged_);
  carried_.swap(merged_);
  carried_tick_ = tick;
}

bool InputInbox::take(Tick open, MutableBytes input, Instant due, Instant now) {
  const std::optional<Bytes> on_time = inputs_.find(open);
  if (on_time) {
    copy_bytes(*on_time, input);
    last_on_time_ = open;
  } else {
    note_wait(open, due, now);
  }
  charge(held_up_until_ > due ? held_up_until_ - due : Duration{});
  if (carried_tick_) {
    // A seat that is always late still steers, by the newest that is known of it.
    if (*carried_tick_ > last_on_time_) {
      copy_bytes(carried_, input);
    } else {
      game_->merge_input(carried_, input);
    }
    game_->check_input(input);
    carried_tick_.reset();
  }
  return on_time.has_value();
}

void InputInbox::note_wait(Tick open, Instant due, Instant now) {
  if (due != never) held_up_until_ = std::max(held_up_until_, std::min(now, due + patience(open)));
}

void InputInbox::charge(Duration delay) {
  debt_ = std::max(debt_ + delay - period_ * 45 / 100, Duration{});
  punctual_ = debt_ < (punctual_ ? debt_limit_ : debt_limit_ / 2);
}

}  // namespace backstep
