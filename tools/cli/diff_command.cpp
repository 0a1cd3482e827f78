#include "tools/cli/diff_command.hpp"

#include <iostream>

#include "replay/diagnosis.hpp"
#include "replay/report.hpp"

namespace backstep::cli {
namespace {

std::string explain(const Desync& desync, Finding finding) {
  switch (finding) {
    case Finding::states_equal:
      return "The client sent the server's own state, so only its digest was wrong.";
    case Finding::no_client_state:
      return "The client never sent its state, so no field can be named.";
    case Finding::bad_client_state:
      return "What the client sent as its state is damaged, or too large.";
    case Finding::no_server_state:
      return "The server's states had left its history. Give the match's replay with --replay.";
    case Finding::fields_differ:
      break;
  }
  if (desync.witnesses.server_is_odd_one_out()) {
    return "The server is the odd one out: other clients agree with this one, and none with it.";
  }
  return std::array{
      "Resimulating cured it: something outside the state and the inputs touched the client.",
      "The client computes something else from the same state and inputs.",
      "The client did not say whether resimulating cured it."}[std::size_t(desync.cause)];
}

Row describe(const DesyncReportFile& report, const Diagnosis& diagnosis) {
  const Desync& desync = report.desync;
  Cell seat{"seat"};
  if (desync.seat) seat.value = std::uint64_t{desync.seat->index};
  Row row = cli::describe(report.header());
  row.insert(row.end(), {{"player", std::uint64_t(desync.player)},
                         seat,
                         {"tick", desync.tick.number},
                         {"cause", std::string(to_string(desync.cause))},
                         {"server_build", report.game.build},
                         {"client_build", desync.client_build},
                         {"server_digest", hash_text(desync.server_digest)},
                         {"client_digest", hash_text(desync.client_digest)},
                         {"with_server", std::uint64_t{desync.witnesses.with_server}},
                         {"with_client", std::uint64_t{desync.witnesses.with_client}},
                         {"with_neither", std::uint64_t{desync.witnesses.with_neither}},
                         {"signature", hash_text(diagnosis.signature)},
                         {"finding", std::string(to_string(diagnosis.finding))},
                         {"differing_fields", std::uint64_t{diagnosis.diff.total}}});
  return row;
}

std::vector<Row> field_rows(const StateDiff& diff) {
  std::vector<Row> rows;
  for (const FieldDiff& field : diff.fields) {
    Row& row =
        rows.emplace_back(Row{{"path", field.path}, {"server", field.a}, {"client", field.b}});
    if (field.unit.empty()) continue;
    row.insert(row.end(), {{"distance", field.distance}, {"unit", std::string(field.unit)}});
  }
  return rows;
}

Expected<> complete(Desync& desync, const DiffFlags& flags) {
  Expected<ReplayPlayer> player = open_replay(flags.replay, flags.game);
  if (!player) return player.error();
  return complete_from_replay(desync, *player);
}

/// Runs the tick again, and says which side this build agrees with.
Expected<Row> take_side(const DesyncReportFile& report, const GameFlags& flags) {
  const Expected<GameHandle> game = open_recorded_game(flags, report.game);
  if (!game) return game.error();
  Expected<Match> match = create_match_for(*game, report.header());
  if (!match) return match.error();
  const Expected<Rerun> again = rerun(*match, report.desync);
  if (!again) return again.error();
  const char* const side = again->agrees_with_server   ? "server"
                           : again->agrees_with_client ? "client"
                                                       : "neither";
  return Row{{"this_build", (*game)->identity().build}, {"agrees_with", std::string(side)}};
}

}  // namespace

Expected<> run_diff(const DiffFlags& flags) {
  Expected<DesyncReportFile> report = read_report(flags.report);
  if (!report) return about(flags.report, report.error());
  const Expected<Schema> schema = Schema::decode(report->game.schema(Part::state));
  if (!schema) return about(flags.report, schema.error());
  Desync& desync = report->desync;
  if (!flags.replay.empty() && (desync.agreed_snapshot.empty() || desync.server_snapshot.empty())) {
    if (const auto done = complete(desync, flags); !done) return about(flags.replay, done.error());
  }

  const Diagnosis diagnosis = diagnose(report->game, *schema, desync, flags.max_fields);
  Row summary = describe(*report, diagnosis);
  const Expected<Row> side = flags.game.game.empty() ? Row{} : take_side(*report, flags.game);
  if (side) summary.insert(summary.end(), side->begin(), side->end());
  print_record(summary, flags.json);

  const std::vector<Row> fields = field_rows(diagnosis.diff);
  if (!flags.json) {
    std::cout << '\n' << explain(desync, diagnosis.finding) << (fields.empty() ? "\n" : "\n\n");
  }
  if (!fields.empty()) print_rows(fields, flags.json);
  return side ? Expected<>{} : about(flags.report, side.error());
}

}  // namespace backstep::cli
