#include "tools/cli/diff_command.hpp"

#include <iostream>

#include "replay/diagnosis.hpp"
#include "replay/report.hpp"
#include "tools/check/traces.hpp"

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
  if (desync.votes.server_is_odd_one_out()) {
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
  row.insert(row.end(), {{"player", player_text(desync.player)},
                         seat,
                         {"tick", desync.tick.number},
                         {"cause", std::string(to_string(desync.cause))},
                         {"server_build", report.game.build},
                         {"client_build", desync.client_build},
                         {"server_digest", hash_text(desync.server_digest)},
                         {"client_digest", hash_text(desync.client_digest)},
                         {"with_server", std::uint64_t{desync.votes.with_server}},
                         {"with_client", std::uint64_t{desync.votes.with_client}},
                         {"with_neither", std::uint64_t{desync.votes.with_neither}},
                         {"signature", hash_text(diagnosis.signature)},
                         {"finding", std::string(to_string(diagnosis.finding))},
                         {"differing_fields", std::uint64_t{diagnosis.diff.total}}});
  return row;
}

Expected<> complete(Desync& desync, const DiffFlags& flags) {
  Expected<ReplayPlayer> player = open_replay(flags.replay, flags.game);
  if (!player) return player.error();
  return complete_from_replay(desync, *player);
}

Expected<Rerun> rerun_with(const GameHandle& game, const DesyncReportFile& report) {
  Expected<Match> match = create_match_for(game, report.header());
  if (!match) return match.error();
  return rerun(*match, report.desync);
}

/// The server wrote the report, so its digest is the one that tells builds apart.
DigestCheck agrees_with_server(const DesyncReportFile& report) {
  return [&report](const GameHandle& game) -> Expected<> {
    const Expected<Rerun> again = rerun_with(game, report);
    if (!again) return again.error();
    if (again->agrees_with_server) return {};
    return Error{ErrorCode::incompatible, "it computes another state at tick " +
                                              std::to_string(report.desync.tick.number) +
                                              " than the server did"};
  };
}

/// Runs the tick again, and says which side this build agrees with.
Expected<Row> take_side(const DesyncReportFile& report, const GameFlags& flags) {
  const Expected<GameHandle> game =
      open_recorded_game(flags, report.header(), agrees_with_server(report));
  if (!game) return game.error();
  const Expected<Rerun> again = rerun_with(*game, report);
  if (!again) return again.error();
  const char* const side = again->agrees_with_server   ? "server"
                           : again->agrees_with_client ? "client"
                                                       : "neither";
  return Row{{"this_build", (*game)->identity().build}, {"agrees_with", std::string(side)}};
}

Expected<> diff_report(const DiffFlags& flags) {
  Expected<DesyncReportFile> report = read_report(RecordReader::open(flags.file, report_format));
  if (!report) return about(flags.file, report.error());
  const Expected<Schema> schema = Schema::decode(report->game.schema(Part::state));
  if (!schema) return about(flags.file, schema.error());
  Desync& desync = report->desync;
  if (!flags.replay.empty() && (desync.agreed_snapshot.empty() || desync.server_snapshot.empty())) {
    if (const auto done = complete(desync, flags); !done) return about(flags.replay, done.error());
  }

  const Diagnosis diagnosis = diagnose(report->game, *schema, desync, flags.max_fields);
  Row summary = describe(*report, diagnosis);
  const bool has_game = !flags.game.game.empty() || !flags.game.games.empty();
  const Expected<Row> side = has_game ? take_side(*report, flags.game) : Row{};
  if (side) summary.insert(summary.end(), side->begin(), side->end());
  print_record(summary, flags.json);

  print_fields(explain(desync, diagnosis.finding), diagnosis.diff, {"server", "client"},
               flags.json);
  return side ? Expected<>{} : about(flags.file, side.error());
}

std::string_view explain(const TraceComparison& comparison) {
  if (comparison.verdict == TraceComparison::Verdict::agree) {
    return "The two agree on every tick that both have.";
  }
  if (comparison.verdict == TraceComparison::Verdict::inputs_differ) {
    return "The inputs differ before any state does. Make the second trace from the first, with "
           "`backstep check --replay A --trace B`.";
  }
  if (comparison.diff.total == 0) {
    return "A replay has few states, so no field can be named. Make a trace of it on each build, "
           "with `backstep check --replay FILE --trace OUT`.";
  }
  return comparison.tick == comparison.first
             ? "The two differ from the start. If they have one seed, options and match, look at "
               "the game's `start`."
             : "The two compute something else from the same state and inputs.";
}

Expected<> diff_traces(const DiffFlags& flags) {
  Expected<ReplayFile> a = ReplayFile::open(flags.file, ReplayFile::OnDamage::defer);
  if (!a) return about(flags.file, a.error());
  Expected<ReplayFile> b = ReplayFile::open(flags.other_trace, ReplayFile::OnDamage::defer);
  if (!b) return about(flags.other_trace, b.error());
  const std::string both = flags.file + " and " + flags.other_trace;
  const Expected<TraceComparison> found = compare_traces(*a, *b, flags.max_fields);
  if (!found) return about(both, found.error());

  const bool agree = found->verdict == TraceComparison::Verdict::agree;
  Row summary{{"game", a->header().game.name},
              {"a_build", a->header().game.build},
              {"b_build", b->header().game.build},
              {"finding", std::string(to_string(found->verdict))},
              {"from_tick", found->first.number},
              {agree ? "through_tick" : "tick", found->tick.number},
              {"differing_fields", std::uint64_t{found->diff.total}}};
  if (found->digests) {
    summary.insert(summary.end(), {{"a_digest", hash_text(found->digests->first).substr(8)},
                                   {"b_digest", hash_text(found->digests->second).substr(8)}});
  }
  print_record(summary, flags.json);
  print_fields(explain(*found), found->diff, {"a", "b"}, flags.json);
  if (agree) return {};
  return about(both, {ErrorCode::incompatible,
                      "they first differ on tick " + std::to_string(found->tick.number)});
}

}  // namespace

Expected<> run_diff(const DiffFlags& flags) {
  return flags.other_trace.empty() ? diff_report(flags) : diff_traces(flags);
}

void print_fields(std::string_view explanation, const StateDiff& diff,
                  const std::pair<const char*, const char*>& sides, bool as_json) {
  std::vector<Row> rows;
  for (const FieldDiff& field : diff.fields) {
    Row& row = rows.emplace_back(
        Row{{"path", field.path}, {sides.first, field.a}, {sides.second, field.b}});
    if (field.unit.empty()) continue;
    row.insert(row.end(), {{"distance", field.distance}, {"unit", std::string(field.unit)}});
  }
  if (!as_json) std::cout << '\n' << explanation << (rows.empty() ? "\n" : "\n\n");
  if (!rows.empty()) print_rows(rows, as_json);
}

}  // namespace backstep::cli
