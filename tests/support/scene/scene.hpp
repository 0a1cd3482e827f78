#pragma once

#include <functional>

#include "tests/support/scene/probe.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep::testing {

using namespace std::chrono_literals;

/// The probe game, with its table changed by `edit`.
GameHandle probe_game(const std::function<void(BackstepGame&)>& edit = {});
GameHandle synthetic_game();

inline RoomSettings with_waits_of(Duration wait) {
  return {.seat_grace = wait, .start_timeout = wait, .rematch_timeout = wait / 2, .linger = wait};
}

/// Inputs from a function of the tick.
class Script final : public InputSource {
 public:
  Script(SimulatedClient& client, std::function<Probe::Input(Tick)> play) : play_(std::move(play)) {
    client.set_inputs(this);
  }
  void read(Seat /*seat*/, Tick tick, MutableBytes input) override {
    serialize(play_(tick), input);
  }

 private:
  std::function<Probe::Input(Tick)> play_;
};

/// A simulator with one room, and ways to look into it. Its game is the probe unless one is given.
class Scene : public Simulator {
 public:
  explicit Scene(HostConfig config = {}, std::uint64_t seed = 1);

  SimulatedClient& add(const Impairment& link = links::good, ClientSpec spec = {});
  SimulatedClient& add_player(std::uint64_t id, const Impairment& link = links::good) {
    return add(link, {.options = {.player = PlayerId{id}}});
  }
  SimulatedClient& add_spectator(std::uint64_t id) {
    return add(links::good, {.options = {.spectate = true, .player = PlayerId{id}}});
  }
  /// Opens the room as a backend would, for the players from 1 to `count`, with rematches.
  void open_for(std::uint8_t count);
  /// Runs until every client that is still there has joined and caught up. False if that takes
  /// longer than `limit`.
  [[nodiscard]] bool await_play(Duration limit = 10s);
  /// Whether the client's seats have joined, and it is keeping up with a running clock.
  bool is_playing(const SimulatedClient& client);

  Room& room() { return *host().find_room("default"); }
  const Match& match() { return room().match()->match(); }
  Tick tick() { return match().tick(); }
  /// What a server that stored everything at once could go on from.
  Checkpoint checkpoint();
  /// The server's.
  Probe::State state();
  Probe::Tally tally(const SimulatedClient& client) { return state().seats[seat_of(client).index]; }
  void order(const Probe::Command& command);

  /// Whether the client has confirmed something, ends on the server's hash, and never took a wrong
  /// state for a right one.
  bool agrees(const SimulatedClient& client);

  static Seat seat_of(const SimulatedClient& client) { return client.core().seats().front(); }
};

/// What a client shows, and what it has confirmed.
const Probe::State& shown_state(const SimulatedClient& client);
Probe::State confirmed_state(const SimulatedClient& client);
Tick shown_tick(const SimulatedClient& client);

Expected<CommandId> send(SimulatedClient& client, const Probe::Command& command);

/// Steps a match's sealed inputs through the game's bare table, with none of the machinery of
/// rooms or clients, and returns the hash of each state. `visit` sees each tick's messages.
std::vector<std::uint64_t> run_offline(
    const LoadedGame& game, const MatchRecord& match,
    const std::function<void(Tick, const TickMessages&)>& visit = {});

}  // namespace backstep::testing
