// Prints what play is like over modelled links: the `synthetic` game for 60 s, over many seeds.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <numeric>

#include "examples/synthetic/synthetic.hpp"
#include "tools/simulator/play_measures.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

struct Row {
  const char* name;
  std::size_t players;
  Impairment link;
  InputStyle style = InputStyle::digital;
  std::optional<Impairment> odd_link;  ///< Of one more player, who is left out of the figures.
  Duration odd_outage{};
};

void print(const Row& row) {
  const int seeds = row.players > 16 ? 3 : 20;
  std::vector<PlayerMeasures> all;
  for (int seed = 1; seed <= seeds; ++seed) {
    Scenario scenario{.game = *LoadedGame::open(synthetic::game()), .seed = std::uint64_t(seed)};
    scenario.players.assign(row.players,
                            {.options = {.impairment = row.link}, .inputs = row.style});
    if (row.odd_link)
      scenario.players.push_back({.options = {.impairment = *row.odd_link}, .inputs = row.style});
    if (row.odd_outage > 0s) scenario.outages = {{row.players, 20s, row.odd_outage}};
    const std::vector<PlayerMeasures> measured = *measure_play(scenario);
    all.insert(all.end(), measured.begin(), measured.begin() + std::ptrdiff_t(row.players));
  }
  const auto mean = [&all](auto measure) {
    return std::transform_reduce(all.begin(), all.end(), 0.0, std::plus{}, measure) /
           double(all.size());
  };
  const auto worst = [&all](auto measure) { return measure(std::ranges::max(all, {}, measure)); };
  std::printf(
      "%-38s %6.2f %5lld %8.3f %7.3f %7.0f %8.0f\n", row.name,
      mean([](const PlayerMeasures& player) { return player.stats.rollback_mean; }),
      worst([](const PlayerMeasures& player) -> long long { return player.stats.rollback_p99; }),
      100 * mean(std::mem_fn(&PlayerMeasures::stalled_share)),
      100 * mean(std::mem_fn(&PlayerMeasures::late_share)),
      worst([](const PlayerMeasures& player) { return seconds(player.longest_freeze) * 1000; }),
      mean(std::mem_fn(&PlayerMeasures::wire_bytes_per_second)));
}

/// Prints the mean and the longest time from `begin`, in a match of one player on the typical link,
/// until that player or a newcomer is `done`.
void print_delay(
    const char* name, const std::string& options, const ClientSpec& player,
    const std::function<SimulatedClient&(Simulator&)>& begin,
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
    sum += seconds(simulator.now() - start);
    longest = std::max(longest, seconds(simulator.now() - start));
  }
  std::printf("%-38s %6.2f %8.2f\n", name, sum / seeds, longest);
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
  std::printf("\n%-38s %6s %8s\n", "seconds", "mean", "longest");
  print_delay(
      "join, 1 MiB", "state=1048576", player,
      [&](Simulator& simulator) -> auto& { return simulator.add_client(player); }, on_time);
  print_delay(
      "repair by snapshot, 64 KiB", "state=65536",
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
      "return from a 30 s outage", "", player,
      [](Simulator& simulator) -> auto& {
        simulator.clients()[0]->cut_link(30s);
        simulator.run_for(30s);
        return *simulator.clients()[0];
      },
      on_time);
}

}  // namespace
}  // namespace backstep

int main() {
  using namespace backstep;
  using namespace links;
  constexpr InputStyle digital = InputStyle::digital;
  const Row rows[] = {{"2, midway (50 ms, 1%)", 2, Impairment::of_round_trip(50ms, 5ms, 0.01)},
                      {"3 good", 3, good},
                      {"3 good, beside one more good", 3, good, digital, good},
                      {"3 good, beside one slow (400 ms, 0%)", 3, good, digital,
                       Impairment::of_round_trip(400ms, 40ms, 0)},
                      {"3 good, beside one awful", 3, good, digital, awful},
                      {"3 good, beside one cut off for 2 s", 3, good, digital, good, 2s},
                      {"2 typical", 2, typical},
                      {"4 typical", 4, typical},
                      {"8 typical", 8, typical},
                      {"8 typical, analog", 8, typical, InputStyle::analog},
                      {"16 typical", 16, typical},
                      {"64 typical", 64, typical},
                      {"128 typical", 128, typical},
                      {"8 bad", 8, bad},
                      {"8 awful", 8, awful}};
  std::printf("%-38s %6s %5s %8s %7s %7s %8s\n", "players", "depth", "p99", "stalled%", "late%",
              "freeze", "bytes/s");
  for (const Row& row : rows) print(row);
  print_delays();
}
