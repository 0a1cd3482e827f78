#pragma once

#include <string>
#include <vector>

#include "examples/rts/rts.hpp"
#include "tools/harness/heap/heap.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep {

/// How things stand at one point of a long match.
struct MatchSample {
  Tick tick;
  Duration rejoin_time{};  ///< From a client's restart until it plays at the server's tick again.
  std::uint64_t rejoin_bytes = 0;
  std::int64_t heap_bytes = 0;  ///< Of the server and all the clients.
  std::size_t wrong_ticks = 0;  ///< That any client has confirmed with a hash not the server's.
};

/// Eight bots play `rts` on the bad link. One of them is restarted at the beginning and after each
/// of `parts` equal parts of `length`, while another's link is cut for two seconds.
inline std::vector<MatchSample> play_long_match(const std::string& options, Duration length,
                                                int parts) {
  using namespace std::chrono_literals;
  const GameHandle game = *LoadedGame::open(game_table<rts::Rts>());
  Simulator simulator({.game = game, .default_options = options + ",seconds=86400"}, 1);
  simulator.record().keep_records = false;
  const auto add = [&](std::uint64_t player) {
    return &simulator.add_client(
        {.options = {.player = PlayerId{player}, .impairment = links::bad}});
  };
  SimulatedClient* restarted = nullptr;
  for (std::uint64_t player = 1; player <= rts::army_count; ++player) restarted = add(player);
  simulator.run_for(10s);
  MatchRecord& record = simulator.record().matches.at(0);
  record.hashes.reserve(static_cast<std::size_t>(game->ticks_in(2 * length + 1min)));

  std::vector<MatchSample> samples;
  for (int part = 0; part <= parts; ++part) {
    MatchSample& sample = samples.emplace_back();
    if (part > 0) simulator.run_for(length / parts);
    sample.tick = record.last_tick();
    sample.heap_bytes = testing::heap_bytes();
    for (const auto& client : simulator.clients()) {
      sample.wrong_ticks += client->audit().silently_wrong.size() + client->audit().knowingly_wrong;
    }

    simulator.clients().front()->cut_link(2s);
    simulator.remove_client(*restarted);
    restarted = add(rts::army_count);
    const Instant began = simulator.now();
    simulator.run_until(
        [&] { return record.last_tick() - restarted->confirmed() < game->ticks_in(500ms); }, 1min);
    sample.rejoin_time = simulator.now() - began;
    sample.rejoin_bytes = restarted->wire_bytes();
  }
  return samples;
}

}  // namespace backstep
