// What play is like over modelled links: the `synthetic` game for 60 s, over many seeds. Time is
// virtual, so the figures repeat exactly.

#include <algorithm>
#include <functional>
#include <numeric>

#include "bench/table.hpp"
#include "examples/synthetic/synthetic.hpp"
#include "tools/simulator/play_measures.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

/// How some players fare.
struct Play {
  std::string name;
  double depth = 0;  ///< Of the mean rollback.
  double depth_p99 = 0;
  double stalled_percent = 0;
  double late_percent = 0;
  double longest_freeze = 0;
  double wire_bytes = 0;  ///< For each, a second.
};

/// One more player, who is left out of the figures.
struct Odd {
  Impairment link;
  Duration outage{};
};

Play play(std::string name, std::size_t players, const Impairment& link,
          std::optional<Odd> odd = std::nullopt, InputStyle inputs = InputStyle::digital) {
  const std::uint64_t seeds = players > 16 ? 3 : 20;
  std::vector<PlayerMeasures> all;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    Scenario scenario{.game = *LoadedGame::open(synthetic::game()), .seed = seed};
    scenario.players.assign(players, {.options = {.impairment = link}, .inputs = inputs});
    if (odd) scenario.players.push_back({.options = {.impairment = odd->link}, .inputs = inputs});
    if (odd && odd->outage > 0s) scenario.outages = {{players, 20s, odd->outage}};
    const std::vector<PlayerMeasures> measured = *measure_play(scenario);
    all.insert(all.end(), measured.begin(), measured.begin() + std::ptrdiff_t(players));
  }
  const auto mean = [&all](auto measure) {
    return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus{}, measure) /
           double(all.size());
  };
  const auto worst = [&all](auto measure) { return measure(std::ranges::max(all, {}, measure)); };
  return {
      std::move(name),
      mean([](const PlayerMeasures& player) { return player.stats.rollback_mean; }),
      worst([](const PlayerMeasures& player) { return double(player.stats.rollback_p99); }),
      100 * mean(std::mem_fn(&PlayerMeasures::stalled_share)),
      100 * mean(std::mem_fn(&PlayerMeasures::late_share)),
      worst([](const PlayerMeasures& player) { return backstep::seconds(player.longest_freeze); }),
      mean(std::mem_fn(&PlayerMeasures::wire_bytes_per_second))};
}

Figure target(double value) { return {"target", value}; }

/// Each tick is predicted for a round trip, of which the input delay hides two ticks.
Figure least_depth(const Impairment& link) {
  return {"round trip less input delay", backstep::seconds(2 * link.delay) * 60 - 2};
}

void print_neighbours() {
  using links::good;
  const Play usual = play("beside a good one", 3, good, Odd{good});
  const Play slow =
      play("beside a slow one", 3, good, Odd{Impairment::of_round_trip(400ms, 40ms, 0)});
  const Play awful = play("beside an awful one", 3, good, Odd{links::awful});
  const Play cut = play("beside one cut off for 2 s", 3, good, Odd{good, 2s});
  heading("Three players on good links");
  print_row({slow.name + ": mean rollback", slow.depth}, {usual.name, usual.depth}, "ticks");
  print_row({awful.name + ": p99 rollback", awful.depth_p99}, target(4), "ticks");
  print_row({awful.name + ": stalled frames", awful.stalled_percent}, target(0), "%");
  print_row({cut.name + ": longest freeze", cut.longest_freeze}, target(0), seconds);
}

void print_links() {
  const Play midway =
      play("2 players, 50 ms and 1%", 2, Impairment::of_round_trip(50ms, 5ms, 0.01));
  const Play typical = play("8 players, typical", 8, links::typical);
  const Play bad = play("8 players, bad", 8, links::bad);
  const Play awful = play("8 players, awful", 8, links::awful);
  heading("The mean rollback");
  print_row({midway.name, midway.depth}, target(2), "ticks");
  print_row({typical.name, typical.depth}, target(5.5), "ticks");
  print_row({bad.name, bad.depth}, target(12.5), "ticks");
  print_row({awful.name, awful.depth}, least_depth(links::awful), "ticks");
  heading("Inputs that miss their tick");
  print_row({typical.name, typical.late_percent}, target(0.1), "%");
  print_row({bad.name, bad.late_percent}, target(0.5), "%");
  print_row({awful.name, awful.late_percent}, {"datagrams lost", 100 * links::awful.loss}, "%");
  heading("Frames that stall");
  for (const Play& each : {typical, bad, awful}) print_row({each.name, each.stalled_percent}, "%");
}

void print_traffic() {
  heading("A client's bytes a second, both ways, typical link");
  const std::pair<std::size_t, double> targets[] = {{2, 8000},    {4, 8500},    {8, 10'000},
                                                    {16, 12'000}, {64, 20'000}, {128, 32'000}};
  for (const auto& [players, most] : targets) {
    const Play digital = play(std::to_string(players) + " players", players, links::typical);
    print_row({digital.name, digital.wire_bytes}, target(most), "B");
  }
  const Play analog = play("8 players, analog", 8, links::typical, {}, InputStyle::analog);
  print_row({analog.name, analog.wire_bytes}, target(16'000), "B");
}

/// Prints the mean and the longest time from `begin`, in a match of one player on the typical link,
/// until that player or a newcomer is `done`.
void print_delay(
    const std::string& name, const Figure& reference, const std::string& options,
    const ClientSpec& player, const std::function<SimulatedClient&(Simulator&)>& begin,
    const std::function<bool(const ClientStats& before, const ClientStats& now)>& done) {
  constexpr int seeds = 50;
  double sum = 0;
  double longest = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    Simulator simulator({.game = *LoadedGame::open(synthetic::game()), .default_options = options},
                        seed);
    simulator.add_client(player);
    simulator.run_for(3s);
    const ClientCore& client = begin(simulator).core();
    const ClientStats before = client.stats();
    const Instant start = simulator.now();
    simulator.run_until([&] { return done(before, client.stats()); }, 60s);
    sum += backstep::seconds(simulator.now() - start);
    longest = std::max(longest, backstep::seconds(simulator.now() - start));
  }
  print_row({name + ": mean", sum / seeds}, reference, seconds);
  print_row({name + ": longest", longest}, reference, seconds);
}

/// A build whose step goes wrong on tick 300.
GameHandle faulty_build() {
  BackstepGame table = synthetic::game();
  table.step = [](void* instance, BackstepFrame* frame) {
    if (frame->tick != 300) synthetic::game().step(instance, frame);
  };
  return *LoadedGame::open(table);
}

void print_delays() {
  const ClientSpec player{.options = {.impairment = links::typical}};
  const auto on_time = [](const ClientStats& before, const ClientStats& now) {
    return now.inputs - now.late_inputs > before.inputs - before.late_inputs + 1 &&
           now.prediction < 10;
  };
  heading("Waits on the typical link");
  print_delay(
      "join, 1 MiB", target(3), "state=1048576", player,
      [&](Simulator& simulator) -> auto& { return simulator.add_client(player); }, on_time);
  print_delay(
      "repair by snapshot, 64 KiB", target(0.5), "state=65536",
      {.options = player.options, .game = faulty_build()},
      [](Simulator& simulator) -> auto& {
        SimulatedClient& client = *simulator.clients()[0];
        simulator.run_until([&] { return client.core().stats().desyncs > 0; }, 60s);
        return client;
      },
      [](const ClientStats& /*before*/, const ClientStats& now) {
        return now.repaired_by_snapshot > 0;
      });
  print_delay(
      "return from a 30 s outage", {"five round trips", 0.5}, "", player,
      [](Simulator& simulator) -> auto& {
        simulator.clients()[0]->cut_link(30s);
        simulator.run_for(30s);
        return *simulator.clients()[0];
      },
      on_time);
}

}  // namespace
}  // namespace backstep::bench

int main() {
  using namespace backstep::bench;
  print_neighbours();
  print_links();
  print_traffic();
  print_delays();
}
