// The real server under bots, over UDP on loopback, with everything on: encryption, a hash on every
// tick, and the journal. The game is `synthetic`.

#include <malloc.h>

#include "bench/clock.hpp"
#include "bench/server/echo.hpp"
#include "bench/server/http_rows.hpp"
#include "bench/server/loaded_server.hpp"
#include "bench/table.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;
using Load = LoadedServer::Load;
using Reading = LoadedServer::Reading;

constexpr Duration reading_time = 4s;
constexpr std::size_t full_load = 2000;

std::string name_of(const Load& load) {
  return std::to_string(load.players) + " players in rooms of " + std::to_string(load.room_size) +
         (load.match_options.empty() ? "" : ", " + load.match_options) +
         (load.workers == 1 ? "" : ", " + std::to_string(load.workers) + " workers on it");
}

void print_cost(const Load& load, const Reading& reading) {
  // A seat's ticks are counted whether or not its inputs come.
  const std::string caveat =
      reading.datagrams_per_player_tick < 1 ? " (VOID: the bots fell behind)" : "";
  const auto size = static_cast<std::size_t>(reading.datagram_size);
  const double echo =
      measure_echo(load.players, size, reading_time) * reading.datagrams_per_player_tick;
  print_row({name_of(load) + caveat, reading.seconds_per_player_tick},
            {"bare echo of its datagrams", echo}, seconds);
}

double heap_kib() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1024;
}

/// Returns the reading, whose cost can be printed once the cores are free for the echo.
Reading print_full_load() {
  heading("The server with " + std::to_string(full_load) + " players");
  constexpr std::size_t distant = 64;
  LoadedServer loaded({.players = full_load, .on_typical_links = distant});
  const Reading reading = loaded.read(reading_time);
  print_row({"share of one core", 100 * reading.core_share},
            {"the bots' share of theirs", 100 * reading.bots_core_share}, "%");
  print_row({"players on a whole core, at that cost", 1 / (60 * reading.seconds_per_player_tick)},
            {"target", 3000}, "");
  print_row({"ticks sealed over 4 ms after their deadline", 100 * reading.late_ticks}, "%");
  print_row({"late inputs", 100 * reading.late_inputs}, {"target", 0.1}, "%");
  print_row({"the same, all put down to the 64 on typical links",
             100 * reading.late_inputs * full_load / distant},
            {"target", 0.1}, "%");
  heading("A backend's wait, meanwhile");
  print_http_rows(loaded.server());
  return reading;
}

void print_costs(const Reading& at_full_load) {
  heading("Processor time for one player's tick");
  print_cost({.players = full_load}, at_full_load);
  for (const Load& load :
       {Load{.players = full_load / 10},
        Load{.players = full_load / 10, .match_options = "state=40960"},
        Load{.players = 1000, .room_size = 2}, Load{.players = 1024, .room_size = 128},
        Load{.players = full_load, .workers = 2}}) {
    const Reading reading = LoadedServer(load).read(reading_time);
    print_cost(load, reading);
  }
}

/// Rooms of 8 and of 16 differ only by their players.
void print_memory() {
  heading("The server's heap");
  constexpr std::size_t rooms = 50;
  const auto memory_of_rooms = [](std::size_t count, std::size_t size) {
    const double before = heap_kib();
    const LoadedServer loaded({.players = count * size, .room_size = size, .warm_up = 2s});
    return heap_kib() - before;
  };
  const double small_rooms = memory_of_rooms(rooms, 8);
  const double player = (memory_of_rooms(rooms, 16) - small_rooms) / (8 * rooms);
  const double room = (memory_of_rooms(2 * rooms, 8) - small_rooms) / rooms - 8 * player;
  print_row({"a player", player}, {"target", 64}, "KiB");
  print_row({"a room, with its recent states", room}, {"4 s of its states", 4 * 60 * 4}, "KiB");
}

/// Bots cost more than their server, so only a game that is slow on the server alone can show two
/// workers at their limit on a machine with two cores.
void print_second_worker() {
  heading("Ticks a second, in overload, with steps of 1 ms");
  BackstepGame slow = synthetic::game();
  slow.step = [](void* instance, BackstepFrame* frame) {
    const double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.001;
    synthetic::game().step(instance, frame);
    while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until) continue;
  };
  const auto ticks_with = [&](std::uint32_t workers) {
    const Load load{.players = 64,
                    .room_size = 1,
                    .workers = workers,
                    .cores = Cores::all,
                    .game = &slow,
                    .warm_up = 4s};
    return LoadedServer(load).read(reading_time).ticks_per_second;
  };
  print_row({"two workers", ticks_with(2)}, {"one worker", ticks_with(1)}, "");
}

}  // namespace
}  // namespace backstep::bench

int main() {
  using namespace backstep::bench;
  print_costs(print_full_load());
  print_memory();
  print_second_worker();
}
