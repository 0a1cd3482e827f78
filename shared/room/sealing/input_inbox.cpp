#include "room/sealing/input_inbox.hpp"

#include "base/copy_bytes.hpp"

namespace backstep {

InputInbox::InputInbox(const LoadedGame& game)
    : game_(&game),
      period_(game.duration_of(1)),
      tolerance_(game.duration_of(game.table().tolerance)),
      late_ticks_(game.ticks_in(game.late_input_limit())),
      inputs_(game.table().input_size,
              static_cast<std::size_t>(late_ticks_ + 1 + input_horizon(game.table()))),
      // One stall of the whole tolerance, which also delays the ticks behind it, is within credit.
      debt_limit_(12 * period_ + tolerance_ * (game.table().tolerance + 1) / 2) {
  constexpr std::size_t usual_backlog = 4;
  carried_.reserve(usual_backlog);
}

void InputInbox::offer(Tick tick, Bytes input, Tick open, Instant due, Instant now) {
  if (has(tick)) return;
  if (tick == open) note_wait(open, due, now);
  // Being late costs nobody once the tick is sealed, but it is no sign of recovery either.
  if (tick < open && now > due && !punctual_)
    debt_ = std::max(debt_, std::min(debt_ + std::min(now - due, period_), debt_limit_));
  if (open - tick > late_ticks_) return;
  const MutableBytes stored = inputs_.store(tick, input);
  game_->check_input(stored);
  newest_ = std::max(newest_.value_or(tick), tick);
  if (tick < open) carry(tick, stored);
}

void InputInbox::carry(Tick tick, Bytes input) {
  Carried late{tick};
  copy_bytes(input, late.input);
  if (carried_.empty()) return carried_.push_back(late);
  Carried& last = carried_.back();
  if (late.newest < last.newest) std::swap(late, last);
  if (game_->share_a_press(last.input, late.input) && std::ssize(carried_) <= late_ticks_)
    return carried_.push_back(late);
  game_->merge_input(input_of(last), input_of(late));
  last = late;
}

void InputInbox::land_carried(Tick open, MutableBytes input) {
  // A seat that is always late still steers, by the newest that is known of it.
  if (Carried& newest = carried_.back(); !newest.is_left_over && newest.newest > last_on_time_) {
    copy_bytes(input_of(newest), input);
    carried_.pop_back();
  }
  std::size_t kept = 0;
  for (Carried& carried : carried_) {
    if (open - carried.newest > late_ticks_) continue;
    const bool collides = game_->share_a_press(carried.input, input);
    Carried left_over{.newest = carried.newest, .is_left_over = true};
    for (std::size_t i = 0; collides && i < input.size(); ++i)
      left_over.input[i] = carried.input[i] & input[i] & game_->table().press_bits[i];
    game_->merge_input(input_of(carried), input);
    if (collides) carried_[kept++] = left_over;
  }
  carried_.resize(kept);
  game_->check_input(input);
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
  if (!carried_.empty()) land_carried(open, input);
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
