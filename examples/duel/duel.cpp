#include "duel.hpp"

#include <algorithm>
#include <chrono>

namespace duel {
namespace {

using namespace backstep::literals;
using backstep::Fixed32;
using backstep::Seat;
using Frame = backstep::Frame<Duel>;
using State = Duel::State;

constexpr std::array<Seat, 2> seats{Seat{0}, Seat{1}};
constexpr int wins_needed = 2;
constexpr int select_ticks = 20 * Duel::info.tick_rate;

/// A held tick comes at least this often, so loading takes half a minute at most.
constexpr std::chrono::milliseconds loading_tick{500};
constexpr int loading_ticks = 60;
/// That time runs out so much faster while a player is not connected.
constexpr int absence_factor = 10;

constexpr Fixed32 stage_edge = 6;
constexpr Fixed32 body_width = 0.8_fx32;

struct Style {
  Fixed32 speed;
  Fixed32 reach;
  int damage;
  int windup_ticks;  ///< Recovering takes twice as long again.
};

Style style_of(const Player& player) {
  if (player.character == Character::kicker) return {0.05_fx32, 1.9_fx32, 14, 9};
  if (player.character == Character::champion) return {0.07_fx32, 1.5_fx32, 12, 6};
  return {0.08_fx32, 1.3_fx32, 9, 5};
}

Seat rival_of(Seat seat) { return seats[1 - seat.index]; }

/// Seat 0 stands on the left for the whole match.
int facing(Seat seat) { return seat.index == 0 ? 1 : -1; }

Fixed32 gap(const State& state) { return state.fighters[1].x - state.fighters[0].x; }

void finish(const State& state, Frame& frame, std::optional<Seat> winner, bool forfeit) {
  frame.finish({winner, {state.players[0].wins, state.players[1].wins}, forfeit});
}

void welcome(Player& player, const backstep::Player& joined) {
  player.account = backstep::deserialize<Account>(joined.trusted).value_or(Account{});
  player.profile = backstep::deserialize<Profile>(joined.profile).value_or(Profile{});
}

void obey(const State& state, Player& player, Pick pick) {
  const Character best = player.account.owns_champion ? Character::champion : Character::kicker;
  if (state.phase == Phase::select && !player.character && pick.character <= best) {
    player.character = pick.character;
  }
}

void obey(const State& state, Player& player, Loaded loaded) {
  if (loaded.round == state.round) player.loaded_round = loaded.round;
}

void load_next_round(State& state) {
  ++state.round;
  state.phase = Phase::loading;
  state.ticks_left = loading_ticks;
  for (const Seat seat : seats) {
    state.fighters[seat.index] = {.x = -2 * facing(seat), .health = state.full_health};
  }
}

void select(State& state) {
  const bool both_picked = state.players[0].character && state.players[1].character;
  if (!both_picked && --state.ticks_left > 0) return;
  for (Player& player : state.players) player.character = player.character.value_or(Character{});
  load_next_round(state);
}

void await_loading(State& state, const Frame& frame) {
  const auto has_loaded = [&](const Player& player) { return player.loaded_round == state.round; };
  const bool both_are_there = frame.connected(seats[0]) && frame.connected(seats[1]);
  state.ticks_left -= both_are_there ? 1 : absence_factor;
  if (!std::ranges::all_of(state.players, has_loaded) && state.ticks_left > 0) return;
  state.phase = Phase::fight;
  state.ticks_left = state.round_ticks;
}

/// Returns whether the fighter's swing is at its peak.
bool act(Fighter& fighter, const Style& style, Duel::Input input) {
  fighter.blocking = false;
  if (fighter.stun_ticks > 0) {
    --fighter.stun_ticks;
  } else if (fighter.swing_ticks > 0) {
    if (++fighter.swing_ticks >= 3 * style.windup_ticks) fighter.swing_ticks = 0;
  } else if (input.strike) {
    ++fighter.swings;
    fighter.swing_ticks = 1;
  } else if (input.block) {
    fighter.blocking = true;
  } else {
    fighter.x += style.speed * input.move;
  }
  return fighter.swing_ticks == style.windup_ticks;
}

void land_blow(State& state, Frame& frame, Seat attacker) {
  const Seat victim = rival_of(attacker);
  Fighter& struck = state.fighters[victim.index];
  const int damage = style_of(state.players[attacker.index]).damage;
  struck.health -= std::min(struck.health, struck.blocking ? 1 : damage);
  struck.x += 0.3_fx32 * facing(attacker);
  if (!struck.blocking) {
    struck.swing_ticks = 0;
    struck.stun_ticks = 10;
  }
  // The key names the swing, not the tick: a blow that a rollback moves does not sound twice.
  const std::uint64_t swing = state.fighters[attacker.index].swings;
  frame.emit(swing << 1 | attacker.index, Hit{victim, struck.blocking});
}

void keep_apart(Fighter& left, Fighter& right) {
  const Fixed32 overlap = max(body_width - (right.x - left.x), 0);
  left.x = clamp(left.x - overlap / 2, -stage_edge, stage_edge - body_width);
  right.x = clamp(right.x + overlap / 2, left.x + body_width, stage_edge);
}

void fight(State& state, Frame& frame) {
  // Both blows are judged before either lands, so neither seat has the advantage in a trade.
  std::array<bool, 2> lands{};
  const Fixed32 distance = gap(state);
  for (const Seat seat : seats) {
    const Style style = style_of(state.players[seat.index]);
    lands[seat.index] =
        act(state.fighters[seat.index], style, frame.input(seat)) && distance <= style.reach;
  }
  for (const Seat seat : seats) {
    if (lands[seat.index]) land_blow(state, frame, seat);
  }
  auto& [left, right] = state.fighters;
  keep_apart(left, right);
  if (--state.ticks_left > 0 && left.health > 0 && right.health > 0) return;

  const Seat winner = left.health == right.health ? seats[state.random.below(2)]
                                                  : seats[left.health < right.health ? 1 : 0];
  frame.emit(state.round, RoundWon{winner});
  if (++state.players[winner.index].wins >= wins_needed) return finish(state, frame, winner, false);
  load_next_round(state);
}

/// One player has left. The other may have lost the connection too, with only the seat still kept
/// for them, so they win once an input shows that they are there. If they leave first, it is a
/// draw.
void settle_forfeit(const State& state, Frame& frame) {
  const Seat stayer = frame.occupied(seats[0]) ? seats[0] : seats[1];
  if (!frame.occupied(stayer)) return finish(state, frame, std::nullopt, true);
  if (!frame.missing(stayer)) finish(state, frame, stayer, true);
}

/// A held tick waits for no input, so who is missing can only be told from the next one.
void begin_forfeit(State& state, Frame& frame) {
  state.phase = Phase::forfeit;
  if (!frame.occupied(seats[0]) && !frame.occupied(seats[1])) settle_forfeit(state, frame);
}

}  // namespace

backstep::Expected<> Duel::start(State& state, const backstep::Setup& setup) {
  const auto health = setup.options().integer("health", 100, 1, 10'000);
  if (!health) return health.error();
  const auto seconds = setup.options().integer("seconds", 60, 1, 3600);
  if (!seconds) return seconds.error();
  state.full_health = static_cast<std::int32_t>(*health);
  state.round_ticks = static_cast<std::int32_t>(*seconds * info.tick_rate);
  state.ticks_left = select_ticks;
  state.random = backstep::Random(setup.seed());
  return {};
}

void Duel::step(State& state, Frame& frame) {
  if (state.phase == Phase::forfeit) return settle_forfeit(state, frame);
  for (const backstep::Leave& leave : frame.leaves()) {
    if (state.phase != Phase::select) return begin_forfeit(state, frame);
    state.players[leave.seat.index] = {};
    state.ticks_left = select_ticks;
  }
  for (const backstep::Player& joined : frame.joins()) {
    welcome(state.players[joined.seat.index], joined);
  }
  for (const auto& [seat, command] : frame.commands()) {
    if (!seat) continue;
    Player& player = state.players[seat->index];
    std::visit([&](auto given) { obey(state, player, given); }, command);
  }

  if (state.phase == Phase::fight) {
    fight(state, frame);
  } else if (state.phase == Phase::loading) {
    await_loading(state, frame);
  } else if (frame.occupied(seats[0]) && frame.occupied(seats[1])) {
    select(state);
  }
  if (state.phase != Phase::select) frame.close_joins();
  if (state.phase == Phase::loading) frame.hold(loading_tick);
}

void Duel::check(Input& input) { input.move = std::clamp<std::int8_t>(input.move, -1, 1); }

Duel::Input Duel::bot(const State& state, backstep::Bot<Duel>& bot) {
  backstep::Random random(bot.seed());
  const Player& player = state.players[bot.seat().index];
  // It reacts about six times a second, like a person.
  if (random.below(10) != 0) return {bot.last_input().move, bot.last_input().block};
  if (!player.character) bot.send(Pick{Character{random.below<std::uint8_t>(3)}});
  if (state.phase == Phase::loading && player.loaded_round != state.round) {
    bot.send(Loaded{state.round});
  }
  if (gap(state) > style_of(player).reach) return {static_cast<std::int8_t>(facing(bot.seat()))};
  return random.below(3) == 0 ? Input{.block = true} : Input{.strike = true};
}

}  // namespace duel
