#include "tools/simulator/play_measures.hpp"

#include <algorithm>
#include <map>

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

/// Counts the frames on which the shown tick does not move as it would at an even frame rate.
class JudderCounter {
 public:
  explicit JudderCounter(double ticks_per_frame)
      : usual_frames_(std::max<std::int64_t>(std::llround(1 / ticks_per_frame), 1)),
        usual_ticks_(std::max<std::int64_t>(std::llround(ticks_per_frame), 1)) {}

  void note_frame(const ClientCore& core) {
    if (core.status() != ClientStatus::playing) return shown_.reset();
    const Tick shown = core.follower()->predictor().head();
    ++frames_;
    if (shown == shown_) return;
    if (is_counting_ && shown_)
      count_ += (frames_ != usual_frames_ ? 1 : 0) + (shown - *shown_ != usual_ticks_ ? 1 : 0);
    is_counting_ = shown_.has_value();
    shown_ = shown;
    frames_ = 0;
  }
  [[nodiscard]] double count() const { return count_; }

 private:
  std::int64_t usual_frames_;
  std::int64_t usual_ticks_;
  std::optional<Tick> shown_;
  bool is_counting_ = false;  ///< Once a whole tick has been seen.
  std::int64_t frames_ = 0;
  double count_ = 0;
};

/// What is to happen to the clients, in order of time.
std::multimap<Duration, std::function<void()>> plan_faults(const Scenario& scenario,
                                                           const Simulator& simulator) {
  const auto client = [&simulator](std::size_t index) {
    return simulator.clients().at(index).get();
  };
  std::vector<Outage> outages = scenario.outages;
  std::ranges::sort(outages, {},
                    &Outage::length);  // Of two that start together, the longer counts.
  std::multimap<Duration, std::function<void()>> faults;
  for (const Outage& outage : outages)
    faults.emplace(outage.start, [=] { client(outage.player)->cut_link(outage.length); });
  for (const Outage& sleep : scenario.sleeps)
    faults.emplace(sleep.start, [=] { client(sleep.player)->sleep(sleep.length); });
  for (const LinkChange& change : scenario.link_changes)
    faults.emplace(change.start,
                   [=] { client(change.player)->set_link(change.link, change.link); });
  return faults;
}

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
  std::vector<JudderCounter> judders;
  judders.reserve(count);
  std::vector<std::uint64_t> bytes_before(count);
  for (std::size_t i = 0; i < count; ++i) {
    bytes_before[i] = clients[i]->wire_bytes();
    freezes[i].note_frame({}, simulator.now());
    judders.emplace_back(seconds(clients[i]->frame_period()) * scenario.game->table().tick_rate);
    clients[i]->after_frame = [&, i](ClientCore& core) {
      judders[i].note_frame(core);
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
  for (const auto& [time, strike] : plan_faults(scenario, simulator)) {
    run_to(time);
    strike();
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
    measured.judders_per_minute = judders[i].count() * 60 / seconds(simulator.now() - start);
    measured.confirmed = client.confirmed();
    measured.hash = client.confirmed_hash();
    measured.agrees =
        client.audit().silently_wrong.empty() &&
        simulator.record().matches.front().hash_at(measured.confirmed) == measured.hash;
  }
  return measures;
}

}  // namespace backstep
