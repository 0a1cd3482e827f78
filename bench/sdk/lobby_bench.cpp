// What the history and room messages cost, for small and large states and rooms.

#include <thread>

#include <backstep/client/session.hpp>
#include <backstep/state_hash.hpp>

#include "bench/stopwatch.hpp"
#include "bench/table.hpp"
#include "examples/synthetic/synthetic.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

void print_history(std::size_t size) {
  constexpr std::int64_t ticks = 120;
  Session session(
      synthetic::game(),
      {.offline = Offline{}, .match_options = "state=" + std::to_string(size), .history = 10s});
  for (; session.confirmed_tick() < Tick{ticks}; std::this_thread::sleep_for(4ms)) {
    session.update();
    if (session.error() != nullptr) fail(session.error()->message);
  }
  const auto read = [&session](std::int64_t tick) {
    if (!session.raw_past(Tick{tick})) fail("The history lacks a tick.");
  };
  const auto forwards = [&] {
    for (std::int64_t tick = 1; tick <= ticks; ++tick) read(tick);
  };
  const auto backwards = [&] {
    for (std::int64_t tick = ticks; tick > 0; tick -= 10) read(tick);
  };
  const auto replay = [&session] {
    Session played = session.instant_replay(Tick{30}, Tick{ticks});
    played.update();
    if (!played.has_state()) fail("The instant replay did not begin.");
  };
  const Buffer state(size);
  heading("History, " + size_name(size));
  compare({work("read the next tick", forwards, ticks),
           work("read any tick", backwards, ticks / 10), work("begin an instant replay", replay)},
          work("hash the state", [&state] { return state_hash(state); }));
}

/// Both sides run in the simulator, so each figure is for the server and the clients together.
void print_messages(std::size_t players) {
  Simulator simulator({.game = *LoadedGame::open(synthetic::game())}, 1);
  std::size_t deliveries = 0;
  for (std::size_t i = 0; i < players; ++i) {
    simulator.add_client({.options = {.impairment = links::good}}).after_frame =
        [&deliveries](const ClientCore& core) { deliveries += core.messages().size(); };
  }
  simulator.run_for(3s);

  constexpr std::size_t rounds = 200;
  const Buffer line(40);
  std::array<Stopwatch, 2> watches;  // Without messages, and with.
  for (std::size_t round = 0; round < 2 * rounds; ++round) {
    const bool talks = round / 20 % 2 == 1;
    watches[talks ? 1 : 0].start();
    if (talks && !simulator.clients()[round % players]->core().send_message(line))
      fail("A message was refused.");
    simulator.run_for(100ms);
    watches[talks ? 1 : 0].stop();
  }
  simulator.run_for(1s);
  if (deliveries != rounds * players) fail("A message was lost.");
  const auto each = static_cast<double>(deliveries);
  print_row(
      {std::to_string(players) + " players", (watches[1].total() - watches[0].total()) / each},
      {"a tick for one player", watches[0].total() / 6 / each}, seconds);
}

}  // namespace
}  // namespace backstep::bench

int main() {
  using namespace backstep::bench;
  for (const std::size_t size : {1 << 10, 64 << 10, 1 << 20}) print_history(size);
  heading("A line of chat, for each recipient");
  for (const std::size_t players : {2, 16, 128}) print_messages(players);
}
