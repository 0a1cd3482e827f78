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

RoomReporter::RoomReporter(std::string room, const ReportSinks& sinks, std::size_t worker,
                           WorkerMetrics& metrics, RoomOpened opened)
    : room_(std::move(room)),
      sinks_(&sinks),
      metrics_(&metrics),
      opened_(std::move(opened)),
      journal_(*sinks.journal, worker, room_, sinks.game->table().tick_rate) {}

RoomReporter::~RoomReporter() { answer(Error{ErrorCode::closed, "the room has closed"}); }

void RoomReporter::answer(Expected<MatchId> outcome) {
  if (const RoomOpened opened = std::exchange(opened_, nullptr)) opened(std::move(outcome));
}

void RoomReporter::on_event(RoomEvent event) {
  if (auto* const ended = std::get_if<room_event::MatchEnded>(&event)) return report_end(*ended);
  std::visit(
      [this](auto& typed) {
        if constexpr (requires { this->report(typed); }) report(typed);
      },
      event);
  journal_.on_event(std::move(event));
}

void RoomReporter::on_stepping(MatchId match) {
  match_ = match;
  journal_.on_stepping(match);
  step_began_ = steady_now();
}

void RoomReporter::on_sealed(const SealedTick& tick) {
  metrics_->step_time.add(steady_now() - step_began_);
  metrics_->lateness.add(tick.lateness);
  const bool was_in_gap = journal_.in_gap();
  journal_.on_sealed(tick);
  if (was_in_gap || !journal_.in_gap()) return;
  ++metrics_->journal_gaps;
  sinks_->log->write_limited(
      Severity::error, "journal_full",
      {{"room", room_},
       {"match", DataFolder::name(match_)},
       {"error", "ticks go unrecorded: the disk is behind, or --journal-bytes is too small"}});
}

void RoomReporter::report(const room_event::MatchAnnounced& announced) { answer(announced.match); }

void RoomReporter::report(const room_event::MatchRecovered& recovered) {
  sinks_->log->write(Severity::info, "match_recovered",
                     {{"room", room_},
                      {"match", DataFolder::name(recovered.setup.id)},
                      {"tick", recovered.tick.number},
                      {"epoch", recovered.setup.epoch}});
}

void RoomReporter::report(const room_event::MatchStarted& started) {
  ++metrics_->matches_started;
  sinks_->log->write(Severity::info, "match_started",
                     {{"room", room_},
                      {"match", DataFolder::name(started.setup.id)},
                      {"tick", view_snapshot(started.snapshot)->tick.number},
                      {"resumed", started.resumed},
                      {"epoch", started.setup.epoch},
                      {"options", started.setup.options},
                      {"replay", sinks_->folder->replay(started.setup.id).string()}});
}

void RoomReporter::report(const room_event::PlayerJoined& joined) {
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

void RoomReporter::report_end(room_event::MatchEnded& ended) {
  ++metrics_->matches_ended[std::size_t(ended.end.reason)];
  ended.failure.resize(std::min(ended.failure.size(), max_text_size));
  LogFields line{{"room", room_},
                 {"match", DataFolder::name(ended.match)},
                 {"tick", ended.end.tick.number},
                 {"hash", hash_text(ended.hash)},
                 {"digest", hash_text(ended.end.digest)},
                 {"reason", std::string(to_string(ended.end.reason))}};
  const Severity severity = ended.failure.empty() ? Severity::info : Severity::error;
  if (!ended.failure.empty()) line.emplace_back("error", ended.failure);
  line.emplace_back("result", sinks_->folder->result(ended.match).string());
  // Whoever reads the line may go straight to the files.
  journal_.end(ended, [log = sinks_->log, severity, line = std::move(line)] {
    log->write(severity, "match_ended", line);
  });
}

void RoomReporter::report(const room_event::RoomFailed& failed) {
  answer(failed.error);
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

void RoomReporter::report(Desync& desync) {
  ++metrics_->desyncs[std::size_t(desync.cause)];
  sinks_->desyncs->submit(room_, std::move(desync));
}

}  // namespace backstep
