#include "tools/cli/sim_command.hpp"

#include <algorithm>

#include "examples/catalog.hpp"
#include "tools/cli/table.hpp"

namespace backstep::cli {
namespace {

Expected<Scenario> make_scenario(const SimFlags& flags) {
  const PlayFlags& play = flags.play;
  const Expected<BackstepGame> table = find_game(play.game);
  if (!table) return table.error();
  const Expected<GameHandle> game = LoadedGame::open(*table, play.game_data);
  if (!game) return game.error();
  const auto links = parse_links(
      play.links.empty() ? std::vector<std::string>{"typical"} : play.links, flags.players);
  if (!links) return links.error();
  const auto outages = parse_outages(play.outages, flags.players);
  if (!outages) return outages.error();
  const auto sleeps = parse_outages(flags.sleeps, flags.players, "a sleep");
  if (!sleeps) return sleeps.error();
  const auto link_changes = parse_link_changes(flags.link_changes, flags.players);
  if (!link_changes) return link_changes.error();
  const Duration duration = from_seconds(flags.seconds);
  const auto any_is_late = [duration](const auto& faults) {
    return std::ranges::any_of(faults, [=](const auto& fault) { return fault.start >= duration; });
  };
  if (any_is_late(*outages) || any_is_late(*sleeps) || any_is_late(*link_changes)) {
    return Error{ErrorCode::invalid_argument,
                 "a --sleep, --change-link or --outage starts past --seconds"};
  }

  Scenario scenario{.game = *game,
                    .match_options = play.match_options,
                    .outages = *outages,
                    .sleeps = *sleeps,
                    .link_changes = *link_changes,
                    .duration = duration,
                    .seed = play.seed};
  for (const Impairment& link : *links) {
    scenario.players.push_back({.options = {.impairment = link},
                                .inputs = play.inputs,
                                .frame_rate = flags.frame_rate,
                                .frame_noise = from_seconds(flags.frame_noise_ms / 1000)});
  }
  return scenario;
}

Row describe(std::size_t player, const PlayerMeasures& measures) {
  const ClientStats& stats = measures.stats;
  return {{"player", std::uint64_t{player}},
          {"round_trip_ms", seconds(stats.round_trip) * 1000},
          {"stalled_percent", measures.stalled_share() * 100},
          {"freeze_ms", seconds(measures.longest_freeze) * 1000},
          {"judder_per_minute", measures.judders_per_minute},
          {"rollback_mean", stats.rollback_mean},
          {"rollback_p99", stats.rollback_p99},
          {"late_percent", measures.late_share() * 100},
          {"bytes_per_second", std::int64_t{std::llround(measures.wire_bytes_per_second)}},
          {"desyncs", stats.desyncs},
          {"reconnects", stats.reconnects},
          {"tick", measures.confirmed.number},
          {"hash", hash_text(measures.hash)},
          {"agrees", measures.agrees}};
}

}  // namespace

Expected<> run_sim(const SimFlags& flags) {
  const Expected<Scenario> scenario = make_scenario(flags);
  if (!scenario) return scenario.error();
  const Expected<std::vector<PlayerMeasures>> measures = measure_play(*scenario);
  if (!measures) return measures.error();

  std::vector<Row> rows;
  for (const PlayerMeasures& player : *measures) rows.push_back(describe(rows.size(), player));
  print_rows(rows, flags.play.json);
  if (std::ranges::all_of(*measures, &PlayerMeasures::agrees)) return {};
  return Error{ErrorCode::game_failed, "a player ended in disagreement with the server"};
}

}  // namespace backstep::cli
