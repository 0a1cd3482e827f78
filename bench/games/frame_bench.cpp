// What a client's frame costs in the example games, and how much of that is Backstep's own.
// A frame is receiving, update() and previous(), 60 times a second. Sockets and bots are left out.

#include <algorithm>

#include "bench/stopwatch.hpp"
#include "bench/table.hpp"
#include "examples/arena/arena.hpp"
#include "examples/duel/duel.hpp"
#include "examples/rts/rts.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

/// Within a frame, one of these runs at a time, or none while a bot decides.
Stopwatch in_backstep;
Stopwatch in_steps;

template <class G>
BackstepGame timed_table() {
  BackstepGame table = game_table<G>();
  table.step = [](void* instance, BackstepFrame* frame) {
    in_backstep.stop();
    in_steps.start();
    game_table<G>().step(instance, frame);
    in_steps.stop();
    in_backstep.start();
  };
  table.bot = [](const void* instance, BackstepBot* bot) {
    in_backstep.stop();
    game_table<G>().bot(instance, bot);
    in_backstep.start();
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
void print_game(std::size_t players, const char* options) {
  Simulator simulator({.game = *LoadedGame::open(game_table<G>()), .default_options = options}, 1);
  const GameHandle timed = *LoadedGame::open(timed_table<G>());
  for (std::size_t i = 0; i < players; ++i) {
    simulator.add_client(
        {.options = {.impairment = links::typical}, .frame_rate = 60, .game = timed});
  }
  simulator.run_for(10s);

  std::vector<double> frames;
  in_backstep = in_steps = {};
  const auto spent = [] { return in_backstep.total() + in_steps.total(); };
  const auto previous = std::make_unique<typename G::State>();
  for (const auto& client : simulator.clients()) {
    client->before_receiving = [&] {
      frames.push_back(-spent());
      in_backstep.start();
    };
    client->after_frame = [&, shown = Tick{}](const ClientCore& core) mutable {
      load_previous(core.follower()->predictor(), shown, *previous);
      in_backstep.stop();
      frames.back() += spent();
    };
  }
  simulator.run_for(30s);

  std::ranges::sort(frames);
  const auto count = static_cast<double>(frames.size());
  const Bytes state = simulator.clients()[0]->core().follower()->predictor().match().state();
  const std::string name = std::string(G::info.name) + ", " + std::to_string(players) +
                           " players, " + size_name(state.size());
  print_row({name, spent() / count}, {"the game's steps", in_steps.total() / count}, seconds);
  print_row({name + ": p99", frames[frames.size() * 99 / 100]}, {"the mean frame", spent() / count},
            seconds);
}

}  // namespace
}  // namespace backstep::bench

int main() {
  using namespace backstep::bench;
  heading("A frame of the example games, typical link");
  print_game<duel::Duel>(2, "health=10000");
  print_game<arena::Arena>(32, "");
  print_game<rts::Rts>(8, "");
}
