#include "rts.hpp"

#include <algorithm>

namespace rts {
namespace {

using namespace backstep::literals;
using backstep::Fixed32;
using backstep::Seat;
using Frame = backstep::Frame<Rts>;
using State = Rts::State;

// Distances are in cells. The crowd finds pairs up to one cell apart.
constexpr Fixed32 speed = 0.12_fx32;
constexpr Fixed32 body_width = 0.8_fx32;
constexpr Fixed32 engaging_range = 1;
constexpr Fixed32 striking_range = 2;
constexpr Fixed32 muster_range = 12;
constexpr std::uint8_t reload_ticks = 12;

/// Adds a unit on open ground near its base.
void muster(State& state, const Map& map, std::uint8_t army) {
  const Point base{map.bases[army].x + 0.5_fx32, map.bases[army].y + 0.5_fx32};
  Point offset{state.random.between(-muster_range, muster_range),
               state.random.between(-muster_range, muster_range)};
  while (!map.is_open(base + offset)) offset /= 2;
  state.units.insert({.position = base + offset,
                      .army = army,
                      .squad = state.random.below<std::uint8_t>(squads_per_army)});
}

void seat_commanders(State& state, const Frame& frame) {
  // Not by leaves(): a match that begins from a saved game has none for those who sat in it.
  for (Army& army : state.armies) {
    if (army.seat && !frame.occupied(*army.seat)) army.seat.reset();
    for (const backstep::Player& joined : frame.joins()) {
      if (army.seat == joined.seat) army.seat.reset();
    }
  }
  const auto offer = [&](auto suits) {
    for (const backstep::Player& joined : frame.joins()) {
      const auto army = std::ranges::find_if(
          state.armies, [&](const Army& one) { return !one.seat && suits(one, joined.id); });
      if (army == state.armies.end() || army_of(state, joined.seat)) continue;
      army->commander = joined.id;
      army->seat = joined.seat;
    }
  };
  // Their own army; or else a new one; or else one whose commander is away.
  offer([](const Army& army, backstep::PlayerId player) { return army.commander == player; });
  offer([](const Army& army, backstep::PlayerId) { return !army.commander; });
  offer([](const Army&, backstep::PlayerId) { return true; });
}

void obey(State& state, const Map& map, std::optional<Seat> seat, const March& march) {
  const std::optional<std::uint8_t> army = seat ? army_of(state, *seat) : std::nullopt;
  if (!army || march.squad >= squads_per_army || !map.is_open(march.goal)) return;
  state.armies[*army].goals[march.squad] = march.goal;
  for (const backstep::Handle<Unit> recruit : march.recruits) {
    Unit* const unit = state.units.find(recruit);
    if (unit != nullptr && unit->army == *army) unit->squad = march.squad;
  }
}

void obey(State& state, const Map& /*map*/, std::optional<Seat> /*seat*/, Pause pause) {
  state.paused = pause.paused;
}

/// Moves a unit, sliding along any rock in its way.
void slide(Unit& unit, const Map& map, Point by) {
  for (const Point part : {by, Point{by.x, 0}, Point{0, by.y}}) {
    if (!map.is_open(unit.position + part)) continue;
    unit.position += part;
    return;
  }
}

/// Pushes apart the units that touch, and sets enemies on each other.
void jostle(State& state, const Map& map, Crowd<Unit>& crowd) {
  crowd.gather(map, state.units);
  crowd.each_pair([&](Unit& a, Unit& b) {
    const Point apart = b.position - a.position;
    const Fixed32 square = length_squared(apart);
    if (a.army != b.army && square <= engaging_range * engaging_range) {
      if (!a.target) a.target = state.units.handle_of(b);
      if (!b.target) b.target = state.units.handle_of(a);
    }
    const Fixed32 overlap = body_width * body_width - square;
    if (overlap <= 0) return;
    slide(a, map, apart * -overlap);
    slide(b, map, apart * overlap);
  });
}

/// Returns false if the unit has nobody to fight.
bool fight(State& state, Unit& unit) {
  if (unit.reload_ticks > 0) --unit.reload_ticks;
  Unit* const enemy = unit.target ? state.units.find(unit.target) : nullptr;
  if (enemy == nullptr || !within(unit.position, enemy->position, striking_range)) {
    unit.target = {};
    return false;
  }
  if (unit.reload_ticks > 0) return true;
  unit.reload_ticks = reload_ticks;
  enemy->health -= std::min(enemy->health, state.random.between<std::uint8_t>(5, 15));
  if (enemy->health > 0) return true;
  ++state.armies[unit.army].kills;
  ++state.armies[enemy->army].losses;
  state.units.erase(unit.target);
  return true;
}

void play(State& state, const Map& map, Rts::Cache& cache) {
  for (std::uint8_t index = 0; index < army_count; ++index) {
    Army& army = state.armies[index];
    if (army.losses > 0) {
      --army.losses;
      muster(state, map, index);
    }
    for (int squad = 0; squad < squads_per_army; ++squad) {
      cache.paths[index][squad].aim_at(map, army.goals[squad]);
    }
  }
  for (Unit& unit : state.units) {
    if (fight(state, unit)) continue;
    const Paths& paths = cache.paths[unit.army][unit.squad];
    slide(unit, map, paths.heading(map.index_of(unit.position)) * speed);
  }
  jostle(state, map, cache.crowd);
}

Rts::Result result_of(const State& state) {
  Rts::Result result;
  std::ranges::transform(state.armies, result.kills.begin(), &Army::kills);
  result.winning_army =
      static_cast<std::uint8_t>(std::ranges::max_element(result.kills) - result.kills.begin());
  return result;
}

}  // namespace

std::optional<std::uint8_t> army_of(const State& state, Seat seat) {
  for (std::uint8_t index = 0; index < army_count; ++index) {
    if (state.armies[index].seat == seat) return index;
  }
  return std::nullopt;
}

backstep::Expected<> Rts::start(State& state, const backstep::Setup& setup, const Map& map) {
  const auto units = setup.options().integer("units", max_units, army_count, max_units);
  if (!units) return units.error();
  const auto seconds = setup.options().integer("seconds", 40 * 60, 1, 24 * 60 * 60);
  if (!seconds) return seconds.error();
  state.ticks_left = static_cast<std::uint32_t>(*seconds * info.tick_rate);
  state.random = backstep::Random(setup.seed());
  for (std::uint8_t army = 0; army < army_count; ++army) {
    state.armies[army].goals.fill(map.bases[army]);
    for (int i = 0; i < *units / army_count; ++i) muster(state, map, army);
  }
  return {};
}

void Rts::step(State& state, Frame& frame) {
  seat_commanders(state, frame);
  for (const auto& sent : frame.commands()) {
    std::visit([&](const auto& given) { obey(state, frame.data(), sent.seat, given); },
               sent.command);
  }
  if (state.paused) return frame.hold();
  play(state, frame.data(), frame.cache());
  if (--state.ticks_left == 0) frame.finish(result_of(state));
}

bool Rts::valid(const State& state, const Map& map) {
  const auto valid_unit = [&](const Unit& unit) {
    return unit.army < army_count && unit.squad < squads_per_army && map.is_open(unit.position);
  };
  const auto valid_army = [&](const Army& army) {
    return std::ranges::all_of(army.goals, [&](Cell goal) { return map.is_open(goal); });
  };
  return std::ranges::all_of(state.units, valid_unit) &&
         std::ranges::all_of(state.armies, valid_army);
}

void Rts::bot(const State& state, backstep::Bot<Rts>& bot) {
  backstep::Random random(bot.seed());
  const std::optional<std::uint8_t> army = army_of(state, bot.seat());
  // Every two seconds or so, it sends a squad and some more of its units at a base.
  if (!army || state.paused || random.below(2 * info.tick_rate) != 0) return;
  March march{random.below<std::uint8_t>(squads_per_army),
              bot.data().bases[random.below(army_count)]};
  for (const Unit& unit : state.units) {
    if (unit.army == *army && random.below(16) == 0) {
      march.recruits.push_back(state.units.handle_of(unit));
    }
  }
  bot.send(march);
}

}  // namespace rts
