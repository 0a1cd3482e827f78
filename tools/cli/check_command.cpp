#include "tools/cli/check_command.hpp"

#include "examples/catalog.hpp"
#include "tools/cli/diff_command.hpp"
#include "tools/cli/fresh_process.hpp"

namespace backstep::cli {
namespace {

Row describe(const BackstepGame& game, const CheckReport& report) {
  const Coverage& coverage = report.coverage;
  Row row{{"game", std::string(game.name)},
          {"build", std::string(game.build != nullptr ? game.build : "unknown")},
          {"ticks", coverage.ticks},
          {"joins", coverage.joins},
          {"leaves", coverage.leaves},
          {"commands", coverage.commands},
          {"deterministic", !report.finding}};
  if (!report.finding) return row;

  const Nondeterminism& finding = *report.finding;
  std::string found_by;
  for (const Experiment experiment : finding.found_by) {
    found_by.append(found_by.empty() ? "" : ",").append(to_string(experiment));
  }
  row.insert(row.end(), {{"tick", finding.tick.number},
                         {"found_by", found_by},
                         {"differing_fields", std::uint64_t{finding.diff.total}}});
  if (!finding.failure.empty()) row.push_back({"failure", finding.failure});
  return row;
}

Expected<> check_game(const CheckFlags& flags) {
  const Expected<BackstepGame> game = find_game(flags.game);
  if (!game) return game.error();
  const Expected<CheckReport> report =
      check(*game, flags.options,
            flags.in_process ? nullptr : fresh_processes({flags.game, flags.options.data_folder}));
  if (!report) return about(flags.game, report.error());

  print_record(describe(*game, *report), flags.json);
  if (!report->finding) return {};
  const Nondeterminism& finding = *report->finding;
  const Experiment experiment = finding.found_by.front();
  print_fields(likely_cause(experiment), finding.diff, {"first_run", "experiment"}, flags.json);
  return Error{ErrorCode::game_failed,
               "tick " + std::to_string(finding.tick.number) + " is not deterministic"};
}

Expected<Build> build_of_replay(const std::string& games, const std::string& path) {
  const Expected<ReplayFile> file = ReplayFile::open(path, ReplayFile::OnDamage::defer);
  if (!file) return file.error();
  return choose_build(games, file->header(), plays_replay(path));
}

}  // namespace

Expected<> run_check(const CheckFlags& flags) {
  if (!flags.game.empty()) return check_game(flags);
  if (flags.games.empty()) {
    return Error{ErrorCode::invalid_argument, "--game is required, or --games with --replay"};
  }
  const Expected<Build> build = build_of_replay(flags.games, flags.options.replay);
  if (!build) return about(flags.options.replay, build.error());
  CheckFlags chosen = flags;
  chosen.game = build->module;
  chosen.options.data_folder = build->folder;
  return check_game(chosen);
}

}  // namespace backstep::cli
