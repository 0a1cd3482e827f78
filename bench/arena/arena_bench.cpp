// Prints the processor time of one client's update in a match of `arena` bots on the typical link:
// its bot's decision, prediction, rollbacks, and the hashing of confirmed ticks.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <numeric>

#include "examples/arena/arena.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

double thread_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
}

void print(std::uint32_t players) {
  Simulator simulator(
      {.game = *LoadedGame::open(game_table<arena::Arena>()), .rooms = {.min_players = players}},
      1);
  for (std::uint32_t player = 0; player < players; ++player) {
    simulator.add_client({.options = {.impairment = links::typical}});
  }
  simulator.run_for(5s);

  std::vector<double> times;
  double started = 0;
  double steps = 0;
  SimulatedClient& client = *simulator.clients().front();
  client.before_frame = [&](ClientCore&) { started = thread_microseconds(); };
  client.after_frame = [&](ClientCore& core) {
    times.push_back(thread_microseconds() - started);
    steps += static_cast<double>(core.steps_in_last_update());
  };
  simulator.run_for(20s);

  std::ranges::sort(times);
  const auto frames = static_cast<double>(times.size());
  std::printf("%7u %6.1f %8.0f %7.0f %7.0f\n", players, steps / frames,
              std::reduce(times.begin(), times.end()) / frames, times[times.size() * 99 / 100],
              times.back());
}

}  // namespace
}  // namespace backstep

int main() {
  std::puts("players  steps  mean us  p99 us  max us");
  for (const std::uint32_t players : {4, 32, 64}) backstep::print(players);
}
