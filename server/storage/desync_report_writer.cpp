#include "server/storage/desync_report_writer.hpp"

#include "replay/diagnosis.hpp"
#include "server/platform/clock.hpp"

namespace backstep {
namespace {

constexpr std::size_t max_waiting_bytes = 256 << 20;
constexpr std::uint64_t max_reports_per_signature = 100;
constexpr std::size_t max_remembered = 16384;
constexpr std::size_t max_build_size = 256;

void append(LogFields& line, const LogFields& more) {
  line.insert(line.end(), more.begin(), more.end());
}

LogFields headline(const std::string& room, const Desync& desync) {
  LogFields line = desync_subject(room, desync.player, desync.seat);
  append(line, {{"match", DataFolder::name(desync.match.id)},
                {"tick", desync.tick.number},
                {"cause", std::string(to_string(desync.cause))}});
  return line;
}

std::vector<LogFields> describe(const StateDiff& diff) {
  std::vector<LogFields> fields;
  for (const FieldDiff& field : diff.fields) {
    fields.push_back({{"path", field.path}, {"server", field.a}, {"client", field.b}});
    if (field.unit.empty()) continue;
    append(fields.back(), {{"distance", field.distance}, {"unit", std::string(field.unit)}});
  }
  return fields;
}

LogFields describe(const GameIdentity& game, const Desync& desync, const Diagnosis& diagnosis) {
  const Votes& votes = desync.votes;
  LogFields line{{"fields", describe(diagnosis.diff)},
                 {"differing_fields", diagnosis.diff.total},
                 {"finding", std::string(to_string(diagnosis.finding))},
                 {"agree_with_server", votes.with_server},
                 {"agree_with_client", votes.with_client},
                 {"agree_with_neither", votes.with_neither},
                 {"server_is_odd_one_out", votes.server_is_odd_one_out()},
                 {"game", game.name},
                 {"version", game.version},
                 {"server_build", game.build},
                 {"client_build", desync.client_build.substr(0, max_build_size)}};
  return line;
}

}  // namespace

LogFields desync_subject(const std::string& room, PlayerId player, std::optional<Seat> seat) {
  return {{"room", room},
          seat ? LogField{"seat", seat->index} : LogField{"seat", nullptr},
          {"player", player_text(player)}};
}

DesyncReportWriter::DesyncReportWriter(const DataFolder& folder, EventLog& log,
                                       std::uint64_t report_bytes)
    : folder_(&folder),
      log_(&log),
      max_report_bytes_(report_bytes),
      report_bytes_(folder.report_bytes()) {}

void DesyncReportWriter::submit(const std::string& room, const GameRef& game, Desync desync) {
  const std::size_t size =
      desync.agreed_snapshot.size() + desync.server_snapshot.size() + desync.client_upload.size();
  LogFields line = headline(room, desync);
  auto job = [this, size, game,
              report = DesyncReportFile{game->identity, room, unix_now(), std::move(desync)}] {
    investigate(report, game->state);
    waiting_bytes_ -= size;
  };
  waiting_bytes_ += size;
  if (waiting_bytes_ <= max_waiting_bytes && thread_.post(std::move(job))) return;
  waiting_bytes_ -= size;
  log_->write_limited(Severity::warning, "desync_skipped", std::move(line));
}

void DesyncReportWriter::investigate(const DesyncReportFile& report, const Schema& state) {
  const Desync& desync = report.desync;
  const Diagnosis diagnosis = diagnose(report.game, state, desync);
  if (++remembered_ > max_remembered) {
    faults_.clear();
    remembered_ = 0;
  }
  Fault& fault = faults_[diagnosis.signature];
  ++fault.count;
  const bool is_repeat = !fault.told.emplace(desync.match.id, desync.player).second;

  LogFields line = headline(report.room, desync);
  if (!is_repeat) {
    append(line, describe(report.game, desync, diagnosis));
    const Expected<std::string> path = write_report(report, fault);
    append(line, path ? LogFields{{"report", *path}}
                      : LogFields{{"report", nullptr}, {"no_report", path.error().message}});
    if (const std::string url = path ? folder_->url_of(*path) : ""; !url.empty())
      line.emplace_back("report_url", url);
  }
  append(line, {{"signature", hash_text(diagnosis.signature)}, {"count", fault.count}});
  log_->write_limited(Severity::warning, is_repeat ? "desync_repeated" : "desync", std::move(line));
}

Expected<std::string> DesyncReportWriter::write_report(const DesyncReportFile& report,
                                                       Fault& fault) {
  if (fault.reports >= max_reports_per_signature) {
    return Error{ErrorCode::limit_exceeded, "this signature has enough reports"};
  }
  const Buffer bytes = encode_report(report);
  const auto fits = [&] { return report_bytes_ + bytes.size() <= max_report_bytes_; };
  if (!fits()) report_bytes_ = folder_->report_bytes();  // Someone may have cleared them out.
  if (!fits()) {
    return Error{ErrorCode::limit_exceeded,
                 "the reports have reached --report-bytes: delete some, or raise it"};
  }
  const Desync& desync = report.desync;
  const Path path = folder_->report(desync.match.id, desync.tick, desync.player);
  if (auto wrote = folder_->write_once(path, bytes); !wrote) return wrote.error();
  if (auto synced = folder_->disk().sync(folder_->reports()); !synced) return synced.error();
  report_bytes_ += bytes.size();
  ++fault.reports;
  if (on_written) on_written(path);
  return path.string();
}

}  // namespace backstep
