// What moves, failovers and the store cost rooms that are playing. The servers and redis-server are
// the real programs, and all share one core. An argument gives another number of rooms than 250.

#include <array>
#include <csignal>
#include <map>
#include <thread>

#include "bench/cores.hpp"
#include "bench/programs/busy_server.hpp"
#include "bench/programs/spread.hpp"
#include "tools/harness/redis_server.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

double seconds_since(Instant began) {
  return std::chrono::duration<double>(Clock::now() - began).count();
}

/// On the measured core, as it is after each restart.
struct Store : testing::RedisServer {
  static Words as_measured() {
    run_on(Cores::measured);
    return {};
  }

  Store() : RedisServer(as_measured()) {}

  [[nodiscard]] Words flags() const { return {"--store=" + url()}; }
  [[nodiscard]] double figure(const std::string& name) const {
    const std::string info = call({"INFO"});
    return std::stod(info.substr(info.find(name + ':') + name.size() + 1));
  }
};

/// A busy server, and two idle ones.
struct BusyFleet {
  explicit BusyFleet(std::size_t rooms) : first(store.flags(), rooms) {
    std::this_thread::sleep_for(3s);
  }

  /// With each match in the epoch that it began in.
  std::vector<Json> finish_unbroken() {
    std::this_thread::sleep_for(2s);
    for (const Json& line : first.all_lines_of("match_recovered")) {
      if (line.at("epoch") != 0) fail("Ticks have been lost: " + line.dump());
    }
    return first.finish();
  }

  Store store;
  BusyServer first;
  ServerProgram& second = first.add_peer();
  ServerProgram& third = first.add_peer();
};

/// Returns how long it took to exit.
double terminate(ServerProgram& server) {
  const Instant began = Clock::now();
  server.process().signal(SIGTERM);
  if (server.process().wait() != 0) fail(server.process().errors());
  if (server.lines_of("stopped").at(0).at("unfinished") != 0)
    fail("A server has left rooms behind.");
  return seconds_since(began);
}

void print_play(const std::string& name, const std::vector<Json>& bots) {
  const Figure frame{"one frame", 1.0 / 60};
  print_stalls(name + ", stalled in all", bots, frame);
  print_pauses("  longest wait for a tick", bots, frame);
}

void print_moves(std::size_t rooms) {
  heading("Moves, as the players on the typical link see them");
  print_play("nothing moves", BusyFleet(rooms).finish_unbroken());
  {
    BusyFleet fleet(rooms);
    std::vector<Json> moves;
    for (const Json& room : fleet.first.rooms()) {
      if (moves.size() == 25) break;
      const Instant began = Clock::now();
      const auto answer =
          fleet.first.http().post("/rooms/" + room.at("name").get<std::string>() + "/move", "");
      if (answer.status != 200) fail(answer.body);
      moves.push_back({{"seconds", seconds_since(began)}});
    }
    print_play("25 rooms move in turn", fleet.finish_unbroken());
    print_spread("  POST /rooms/NAME/move", moves, "seconds", 1, {"round trip", 0.1});
  }
  BusyFleet fleet(rooms);
  std::vector<double> exits;
  for (ServerProgram* const server :
       std::array<ServerProgram*, 3>{&fleet.first, &fleet.second, &fleet.third}) {
    exits.push_back(terminate(*server));
    fleet.first.add_peer();
    std::this_thread::sleep_for(2s);
  }
  print_play("a rolling restart", fleet.finish_unbroken());
  print_row({"  the busy server's exit after SIGTERM", exits.front()}, {"--drain-time", 8},
            seconds);
}

/// `signal` stops the busy server. If it only freezes it, it wakes later.
void print_failover(const std::string& name, std::size_t rooms, int signal) {
  BusyFleet fleet(rooms);
  std::map<std::string, std::int64_t> ticks;
  for (const Json& room : fleet.first.rooms()) ticks[room.at("match")] = room.at("tick");
  fleet.first.signal(signal);
  std::this_thread::sleep_for(8s);
  if (signal == SIGSTOP) {
    fleet.first.signal(SIGCONT);
    std::this_thread::sleep_for(5s);
    if (fleet.first.metric("rooms_fenced_total") != double(rooms))
      fail("Not every room has been fenced.");
  }
  std::vector<Json> losses;
  for (const Json& line : fleet.first.all_lines_of("room_taken_over"))
    losses.push_back({{"ticks", ticks.at(line.at("match")) - line.at("tick").get<std::int64_t>()}});
  print_pauses(name, fleet.first.finish(), {"target", 3});
  print_spread("  play that is lost", losses, "ticks", 1.0 / 60, {"target", 0.5});
}

void print_outage(std::size_t rooms) {
  heading("The store is killed, and comes back empty after 5 s");
  BusyFleet fleet(rooms);
  fleet.store.kill();
  std::this_thread::sleep_for(5s);
  Store::as_measured();
  fleet.store.restart();
  run_on(Cores::loading);
  std::this_thread::sleep_for(3s);
  print_play("meanwhile", fleet.finish_unbroken());
}

void print_cost(std::size_t rooms) {
  heading("The server's processor time for one player's tick, the best of 12 readings");
  // In turns, so that both meet the same noise.
  std::array best{1.0, 1.0};
  for (std::size_t turn = 0; turn < 6; ++turn) {
    const Store store;
    BusyServer server(turn % 2 == 0 ? store.flags() : Words{}, rooms);
    for (int reading = 0; reading < 4; ++reading)
      best.at(turn % 2) = std::min(best.at(turn % 2), server.seconds_per_player_tick(2s));
    server.finish();
  }
  print_row({"with a store", best[0]}, {"without", best[1]}, seconds);
}

void print_sizing(std::size_t rooms) {
  heading("The store's load for one room, over 40 s");
  constexpr double length = 40;
  Store store;
  BusyServer server(store.flags(), rooms);
  const auto read = [&] {
    return std::array{processor_seconds_of(store.process().id()),
                      store.figure("total_net_input_bytes"), store.figure("used_memory")};
  };
  const std::array before = read();
  std::this_thread::sleep_for(std::chrono::duration<double>(length));
  const std::array after = read();
  const auto rate = [&](std::size_t i) {
    return (after.at(i) - before.at(i)) / length / double(rooms);
  };
  print_row({"processor time a second", rate(0)}, seconds);
  print_row({"bytes received a second", rate(1)}, "B");
  print_row({"memory gained a second", rate(2)}, "B");
  print_row({"memory at the end", after[2] / double(rooms)}, "B");
  server.finish();
  std::this_thread::sleep_for(2s);
  const double with_results = store.figure("used_memory");
  static_cast<void>(store.call({"FLUSHALL"}));
  print_row({"memory once the match has ended",
             (with_results - store.figure("used_memory")) / double(rooms)},
            "B");
}

}  // namespace
}  // namespace backstep::bench

int main(int argc, char** argv) {
  using namespace backstep::bench;
  const std::size_t rooms = argc > 1 ? std::stoul(argv[1]) : BusyServer::usual_rooms;
  print_moves(rooms);
  heading("Failover: a player's longest wait for a confirmed tick");
  print_failover("the server is killed", rooms, SIGKILL);
  print_failover("it freezes for 8 s, and is fenced", rooms, SIGSTOP);
  print_outage(rooms);
  print_cost(rooms);
  print_sizing(rooms);
}
