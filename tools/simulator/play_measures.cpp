#include "tools/simulator/play_measures.hpp"

#include <algorithm>

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Times the runs of a client's stalled frames.
class FreezeTimer {
 public:
  void note_frame(const ClientStats& stats, Instant now) {
    if (stats.stalled_frames == std::exchange(stalled_frames_, stats.stalled_frames))
      moving_at_ = now;
    longest_ = std::max(longest_, now - moving_at_);
  }
  [[nodiscard]] Duration longest() const { return longest_; }

 private:
  std::uint64_t stalled_frames_ = 0;
  Instant moving_at_;
  Duration longest_{};
};

Expected<> await_start(Simulator& simulator) {
  const auto& clients = simulator.clients();
  const auto failed = [](const auto& client) { return client->core().error() != nullptr; };
  const auto begun = [](const auto& client) { return client->confirmed() > Tick{0}; };
  const bool in_time = simulator.run_until(
      [&] { return std::ranges::any_of(clients, failed) || std::ranges::all_of(clients, begun); },
      120s);
  if (const auto found = std::ranges::find_if(clients, failed); found != clients.end()) {
    return *(*found)->core().error();
  }
  if (!in_time) return Error{ErrorCode::timed_out, "the match did not start within two minutes"};
  return {};
}

}  // namespace

Expected<std::vector<PlayerMeasures>> measure_play(const Scenario& scenario) {
  const std::size_t count = scenario.players.size();
  const auto everyone = std::min<std::size_t>(count, scenario.game->table().max_players);
  Simulator simulator({.game = scenario.game,
                       .rooms = {.min_players = everyone},
                       .default_options = scenario.match_options},
                      scenario.seed);
  simulator.record().keep_records = false;
  for (const ClientSpec& player : scenario.players) simulator.add_client(player);
  if (auto started = await_start(simulator); !started) return started.error();

  const auto& clients = simulator.clients();
  std::vector<FreezeTimer> freezes(count);
  std::vector<std::uint64_t> bytes_before(count);
  for (std::size_t i = 0; i < count; ++i) {
    bytes_before[i] = clients[i]->wire_bytes();
    freezes[i].note_frame({}, simulator.now());
    clients[i]->after_frame = [&, i](ClientCore& core) {
      freezes[i].note_frame(core.stats(), simulator.now());
    };
  }

  const Instant start = simulator.now();
  const auto run_to = [&](Duration time) {
    const Instant end = start + std::min(time, scenario.duration);
    while (simulator.now() < end && !simulator.record().matches.front().ended) {
      simulator.run_for(std::min<Duration>(end - simulator.now(), 100ms));
    }
  };
  std::vector<Outage> outages = scenario.outages;
  std::ranges::sort(outages, {}, [](const Outage& it) { return std::pair(it.start, it.length); });
  for (const Outage& outage : outages) {
    run_to(outage.start);
    clients.at(outage.player)->cut_link(outage.length);
  }
  run_to(scenario.duration);

  std::vector<PlayerMeasures> measures(count);
  for (std::size_t i = 0; i < count; ++i) {
    const SimulatedClient& client = *clients[i];
    PlayerMeasures& measured = measures[i];
    measured.stats = client.core().stats();
    measured.wire_bytes_per_second = static_cast<double>(client.wire_bytes() - bytes_before[i]) /
                                     seconds(simulator.now() - start);
    measured.longest_freeze = freezes[i].longest();
    measured.confirmed = client.confirmed();
    measured.hash = client.confirmed_hash();
    measured.agrees =
        client.audit().silently_wrong.empty() &&
        simulator.record().matches.front().hash_at(measured.confirmed) == measured.hash;
  }
  return measures;
}

}  // namespace backstep
