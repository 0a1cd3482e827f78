#include "tools/check/tick_generator.hpp"

#include <algorithm>

#include "sim/game/guard.hpp"
#include "sim/match/tick_record.hpp"
#include "tools/bots/bot_inputs.hpp"

namespace backstep {
namespace {

// Each happens to a seat on one tick in so many.
constexpr int join_odds = 20;
constexpr int leave_odds = 200;
constexpr int late_input_odds = 50;
constexpr int disconnection_odds = 300;
constexpr int reconnection_odds = 10;

/// How often the players are asked during a hold before the match is given up.
constexpr int hold_patience = 10'000;

}  // namespace

TickGenerator::TickGenerator(const Match& match, const Plan& plan)
    : match_(&match), plan_(plan), random_(plan.seed), presence_random_(~plan.seed) {}

Expected<std::optional<Bytes>> TickGenerator::next() {
  const Timeline& timeline = match_->timeline();
  const bool needs_message =
      timeline.flags().held && match_->instance().requests().hold_timeout == Duration{};
  for (int attempt = 0; attempt < hold_patience; ++attempt) {
    messages_.clear();
    payloads_.clear();
    command_bytes_ = 0;
    choose_leaves();
    choose_joins();

    SeatInputs expected = timeline.inputs();
    expect_next(expected, messages_);
    SeatInputs actual = expected;
    for (std::size_t i = 0; i < actual.seat_count(); ++i) {
      const Seat seat = seat_at(i);
      // Someone who joins on this tick is not yet in the state that a bot looks at.
      if (!actual.occupied(seat) || !timeline.inputs().occupied(seat)) continue;
      if (const Expected<> played = play(seat, actual); !played) return played.error();
    }
    if (needs_message && messages_.empty()) continue;
    return std::optional(write_record(expected, actual, messages_, record_));
  }
  return std::optional<Bytes>();
}

void TickGenerator::choose_leaves() {
  const SeatInputs& seats = match_->timeline().inputs();
  const auto seated = std::ranges::count_if(seats.all_flags(), [](int flags) { return flags; });
  for (std::size_t i = 0; i < seats.seat_count(); ++i) {
    const Seat seat = seat_at(i);
    if (!seats.occupied(seat)) continue;
    const bool may_leave =
        match_->tick() >= plan_.leaves_from && seated > 1 && messages_.leaves.empty();
    if (match_->instance().requests().kicks[seat.index]) {
      messages_.leaves.push_back({seat.index, BACKSTEP_LEAVE_KICKED});
    } else if (may_leave && random_.below(leave_odds) == 0) {
      const int reason = random_.sign() > 0 ? BACKSTEP_LEAVE_QUIT : BACKSTEP_LEAVE_TIMED_OUT;
      messages_.leaves.push_back({seat.index, static_cast<std::uint8_t>(reason)});
    }
  }
}

void TickGenerator::choose_joins() {
  const Timeline& timeline = match_->timeline();
  if (timeline.flags().joins_closed) return;
  for (std::size_t i = 0; i < plan_.players; ++i) {
    const Seat seat = seat_at(i);
    if (timeline.inputs().occupied(seat)) continue;
    const bool joins = timeline.tick() == Tick{0} ? seat.index < game().table().min_players
                                                  : random_.below(join_odds) == 0;
    if (joins) messages_.joins.push_back({.seat = seat.index, .id = ++last_player_});
  }
}

Expected<> TickGenerator::play(Seat seat, SeatInputs& inputs) {
  const int odds = inputs.disconnected(seat) ? reconnection_odds : disconnection_odds;
  if (game().has(BACKSTEP_GAME_PRESENCE) && presence_random_.below(odds) == 0)
    inputs.set_disconnected(seat, !inputs.disconnected(seat));
  const bool late = random_.below(late_input_odds) == 0 || inputs.disconnected(seat);
  const MutableBytes input = inputs.input(seat);
  inputs.set(seat, input, late);
  if (late) return {};

  if (plan_.use_bot && game().table().bot != nullptr) {
    const auto send = [](BackstepBot* bot, BackstepBytes command) {
      static_cast<TickGenerator*>(bot->host)->send(bot->seat, to_bytes(command));
    };
    const Tick tick = match_->tick() + 1;
    BackstepBot bot{seat.index, tick.number, random_.next64(), input.data(), send, this};
    const void* const instance = match_->instance().native();
    if (auto done = guarded("bot", [&] { game().table().bot(instance, &bot); }); !done) return done;
  } else {
    vary_input(InputStyle::digital, random_, input);
  }
  game().check_input(input);
  return {};
}

void TickGenerator::send(std::uint8_t seat, Bytes command) {
  const std::size_t bytes = command_bytes_ + command.size() + command_overhead;
  if (command.size() > BACKSTEP_MAX_COMMAND_SIZE || bytes > max_tick_command_bytes) return;
  command_bytes_ = bytes;
  messages_.commands.push_back(
      {seat, to_c(payloads_.emplace_back(command.begin(), command.end()))});
}

}  // namespace backstep
