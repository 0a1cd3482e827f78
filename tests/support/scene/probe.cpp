#include "tests/support/scene/probe.hpp"

#include <algorithm>
#include <stdexcept>

namespace backstep::testing {
namespace {

void obey(Probe::State& state, Frame<Probe>& frame, const Probe::Command& command) {
  using enum Probe::Order;
  switch (command.order) {
    case note:
      return frame.emit(command.number, Probe::Noted{command.number});
    case pause:
    case resume:
      state.paused = command.order == pause;
      return;
    case nap:
      return frame.hold(std::chrono::milliseconds{command.number});
    case kick:
      return frame.kick(Seat{static_cast<std::uint8_t>(command.number)});
    case close_joins:
      return frame.close_joins();
    case finish:
      return frame.finish({command.number});
    case fail:
      throw std::runtime_error("as ordered");
  }
}

}  // namespace

void Probe::start(State& state, const Setup& setup) {
  state.notes = setup.seed();
  for ([[maybe_unused]] const Player& player : setup.roster()) ++state.roster_size;
}

void Probe::step(State& state, Frame<Probe>& frame) {
  if (!frame.predicted()) ++state.full_steps;
  for (const Leave& leave : frame.leaves()) {
    Tally& tally = state.seats[leave.seat.index];
    tally.seated = false;
    tally.left_at = frame.tick();
    tally.left_for = leave.reason;
  }
  for (const Player& player : frame.joins()) {
    Tally& tally = state.seats[player.seat.index];
    tally.seated = true;
    tally.id = player.id;
    tally.trusted = player.trusted.empty() ? 0 : player.trusted[0];
    tally.profile = player.profile.empty() ? 0 : player.profile[0];
    ++tally.joins;
  }
  for (const auto& [seat, command] : frame.commands()) {
    ++(seat ? state.seats[seat->index].commands : state.server_commands);
    state.notes = state.notes * 31 + command.number;
    obey(state, frame, command);
  }

  bool shielded = false;
  for (const Seat seat : frame.seats()) shielded |= frame.input(seat).move == shield;
  for (const Seat seat : frame.seats()) {
    const Input input = frame.input(seat);
    Tally& tally = state.seats[seat.index];
    tally.move = input.move;
    tally.position.x += Fixed(input.move) / 16;
    tally.looked += input.look.amount;
    tally.missing += frame.missing(seat) ? 1 : 0;
    if (!input.fire) continue;
    ++tally.presses;
    if (!shielded) frame.emit(seat.index, Shot{seat});
  }
  if (state.paused) frame.hold();
}

void Probe::check(Input& input) {
  input.move = std::clamp<std::int8_t>(input.move, -max_move, max_move);
}

Probe::Input Probe::bot(const State& /*state*/, Bot<Probe>& bot) {
  Random random(bot.seed());
  Input input{.move = bot.last_input().move, .fire = random.below(20) == 0};
  if (random.below(12) == 0)
    input.move = random.below(8) == 0 ? shield : std::int8_t(random.between(-3, 3));
  return input;
}

}  // namespace backstep::testing
