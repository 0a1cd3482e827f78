#include "server/runtime/room_reporter.hpp"

#include "server/platform/clock.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {
namespace {

/// Of a text that a client or a game chose.
constexpr std::size_t max_text_size = 1024;

std::string name_of(LeaveReason reason) {
  switch (reason) {
    case LeaveReason::quit:
      return "quit";
    case LeaveReason::timed_out:
      return "timed_out";
    case LeaveReason::kicked:
      return "kicked";
  }
  return "unknown";
}

}  // namespace

RoomReporter::RoomReporter(std::string room, const ReportSinks& sinks, JournalWriter& writer,
                           WorkerMetrics& metrics, std::shared_ptr<Error> failure)
    : room_(std::move(room)),
      sinks_(&sinks),
      writer_(&writer),
      metrics_(&metrics),
      failure_(std::move(failure)) {}

void RoomReporter::on_event(RoomEvent event) {
  std::visit([this](auto&& typed) { report(std::forward<decltype(typed)>(typed)); },
             std::move(event));
}

void RoomReporter::on_sealing() {
  writer_->lane().set_running(tape_->match());
  step_began_ = steady_now();
}

void RoomReporter::on_sealed(const SealedTick& tick) {
  writer_->lane().set_running({});
  metrics_->step_time.add(steady_now() - step_began_);
  metrics_->lateness.add(tick.lateness);
  const bool was_in_gap = tape_->in_gap();
  tape_->add(tick);
  if (tape_->in_gap() && !was_in_gap) report_gap();
}

void RoomReporter::report_gap() {
  ++metrics_->journal_gaps;
  sinks_->log->write_limited(
      Severity::error, "journal_full",
      {{"room", room_},
       {"match", DataFolder::name(tape_->match())},
       {"error", "ticks go unrecorded: the disk is behind, or --journal-bytes is too small"}});
}

void RoomReporter::report(const room_event::MatchStarted& started) {
  ++metrics_->matches_started;
  tape_.emplace(writer_->lane(), room_, started, sinks_->game->table().tick_rate);
  sinks_->journal->hasten();  // The line names the replay, so it should exist.
  sinks_->log->write(Severity::info, "match_started",
                     {{"room", room_},
                      {"match", DataFolder::name(started.setup.id)},
                      {"tick", view_snapshot(started.snapshot)->tick.number},
                      {"resumed", started.resumed},
                      {"epoch", started.setup.epoch},
                      {"options", started.setup.options},
                      {"replay", sinks_->folder->replay(started.setup.id).string()}});
  if (tape_->in_gap()) report_gap();
}

void RoomReporter::report(const room_event::PlayerJoined& joined) {
  tape_->add(MatchResult::Player{joined.player, joined.seat, joined.tick});
  sinks_->log->write_limited(Severity::info, "player_joined",
                             {{"room", room_},
                              {"seat", joined.seat.index},
                              {"player", player_text(joined.player)},
                              {"tick", joined.tick.number}});
}

void RoomReporter::report(const room_event::PlayerLeft& left) {
  sinks_->log->write_limited(Severity::info, "player_left",
                             {{"room", room_},
                              {"seat", left.seat.index},
                              {"player", player_text(left.player)},
                              {"tick", left.tick.number},
                              {"reason", name_of(left.reason)}});
}

void RoomReporter::report(const room_event::MatchEnded& ended) {
  writer_->lane().set_running({});
  ++metrics_->matches_ended[std::size_t(ended.end.reason)];
  MatchResult result{.match = std::uint64_t(ended.match),
                     .room = room_,
                     .end = ended.end,
                     .hash = ended.hash,
                     .failure = ended.failure.substr(0, max_text_size)};
  for (const auto& [tick, seat, player] : ended.players) {
    result.players.push_back({player, seat, tick});
  }
  LogFields line{{"room", room_},
                 {"match", hash_text(result.match)},
                 {"tick", result.end.tick.number},
                 {"hash", hash_text(result.hash)},
                 {"digest", hash_text(result.end.digest)},
                 {"reason", std::string(to_string(result.end.reason))}};
  const Severity severity = result.failure.empty() ? Severity::info : Severity::error;
  if (!result.failure.empty()) line.emplace_back("error", result.failure);
  const bool kept = writer_->push_result(std::move(result), tape_ && tape_->in_gap());
  line.emplace_back("result",
                    kept ? sinks_->folder->result(ended.match).string() : LogField::Value{nullptr});
  tape_.reset();

  // Whoever reads the line may go straight to the files.
  sinks_->journal->after_flush([log = sinks_->log, severity, line = std::move(line)] {
    log->write(severity, "match_ended", line);
  });
}

void RoomReporter::report(const room_event::RoomFailed& failed) {
  if (failure_) *failure_ = failed.error;
  sinks_->log->write_limited(
      Severity::error, "room_failed",
      {{"room", room_}, {"error", failed.error.message.substr(0, max_text_size)}});
}

void RoomReporter::report(const room_event::ConnectionEnded& ended) {
  sinks_->log->write_limited(
      ended.reason.kind == CloseReason::Kind::orderly ? Severity::info : Severity::warning,
      "connection_ended",
      {{"room", room_},
       {"player", player_text(ended.player)},
       {"address", to_string(ended.address)},
       {"reason", ended.reason.error.message.substr(0, max_text_size)}});
}

void RoomReporter::report(const room_event::DesyncsRepeated& repeated) {
  metrics_->desyncs_repeated += repeated.count;
  LogFields line = desync_subject(room_, repeated.player, repeated.seat);
  line.emplace_back("uninvestigated", repeated.count);
  sinks_->log->write_limited(Severity::warning, "desync_repeated", std::move(line));
}

void RoomReporter::report(Desync&& desync) {
  ++metrics_->desyncs[std::size_t(desync.cause)];
  sinks_->desyncs->submit(room_, std::move(desync));
}

}  // namespace backstep
