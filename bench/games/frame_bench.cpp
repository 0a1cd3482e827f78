// Prints what a client's frame costs in the example games, and how much of that is Backstep's own.
// A frame is receiving, update() and previous(), 60 times a second. Sockets and bots are left out.

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <numeric>

#include "examples/arena/arena.hpp"
#include "examples/duel/duel.hpp"
#include "examples/rts/rts.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Processor time, which other programs' load does not add to.
double microseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e6 + static_cast<double>(time.tv_nsec) / 1e3;
}

/// The time within the game's own functions, since the frame began.
double stepping = 0;
double deciding = 0;

template <class G>
BackstepGame timed_table() {
  BackstepGame table = game_table<G>();
  table.step = [](void* instance, BackstepFrame* frame) {
    stepping -= microseconds();
    game_table<G>().step(instance, frame);
    stepping += microseconds();
  };
  table.bot = [](const void* instance, BackstepBot* bot) {
    deciding -= microseconds();
    game_table<G>().bot(instance, bot);
    deciding += microseconds();
  };
  return table;
}

/// Client<G>::previous() has to load a state whenever a new tick is shown that is not predicted.
template <class State>
void load_previous(const Predictor& predictor, Tick& shown, State& previous) {
  if (std::exchange(shown, predictor.head()) == shown || predictor.flat_state(shown - 1)) return;
  const std::optional<Bytes> snapshot = predictor.snapshot(shown - 1);
  if (snapshot) static_cast<void>(deserialize(view_snapshot(*snapshot)->state, previous));
}

template <class G>
void measure(std::size_t players, const char* options) {
  Simulator simulator({.game = *LoadedGame::open(timed_table<G>()), .default_options = options}, 1);
  for (std::size_t i = 0; i < players; ++i) {
    simulator.add_client({.options = {.impairment = links::typical}, .frame_rate = 60});
  }
  simulator.run_for(10s);

  std::vector<double> frames;
  double in_steps = 0;
  std::int64_t steps = 0;
  double began = 0;
  const auto previous = std::make_unique<typename G::State>();
  for (const auto& client : simulator.clients()) {
    client->before_receiving = [&] {
      stepping = deciding = 0;
      began = microseconds();
    };
    client->after_frame = [&, shown = Tick{}](const ClientCore& core) mutable {
      load_previous(core.follower()->predictor(), shown, *previous);
      frames.push_back(microseconds() - began - deciding);
      in_steps += stepping;
      steps += core.steps_in_last_update();
    };
  }
  simulator.run_for(30s);

  std::ranges::sort(frames);
  const double total = std::reduce(frames.begin(), frames.end());
  const auto count = static_cast<double>(frames.size());
  std::printf("%-6s %7zu %11zu %6.2f %8.1f %8.1f %8.1f %11.1f %6.1f%%\n", G::info.name, players,
              simulator.clients()[0]->core().follower()->predictor().match().state().size(),
              static_cast<double>(steps) / count, in_steps / static_cast<double>(steps),
              total / count, frames[frames.size() * 99 / 100], (total - in_steps) / count,
              100 * (total - in_steps) / total);
}

}  // namespace
}  // namespace backstep

int main() {
  std::printf("%-6s %7s %11s %6s %8s %8s %8s %11s %7s\n", "game", "players", "state bytes", "steps",
              "step us", "frame us", "p99 us", "Backstep us", "share");
  backstep::measure<duel::Duel>(2, "health=10000");
  backstep::measure<arena::Arena>(32, "");
  backstep::measure<rts::Rts>(8, "");
}
