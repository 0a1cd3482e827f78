#include "server/runtime/supervisor/room_reporter.hpp"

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

LogFields fields_of(const RoomReporter::Subject& subject, Tick tick) {
  return {{"room", subject.room},
          subject.match != MatchId{} ? LogField{"match", DataFolder::name(subject.match)}
                                     : LogField{"match", nullptr},
          {"tick", tick.number},
          {"build", subject.build.name}};
}

LogFields fields_of(const RoomReporter::Subject& subject, const Fault& fault, Tick tick) {
  LogFields line = fields_of(subject, tick);
  line.emplace_back("cause", std::string(to_string(fault.cause)));
  line.emplace_back("call", std::string(to_string(fault.call.call)));
  line.push_back(fault.signal.empty() ? LogField{"signal", nullptr}
                                      : LogField{"signal", fault.signal});
  line.emplace_back("error", fault.describe(tick).substr(0, max_text_size));
  return line;
}

}  // namespace

void RoomReporter::report(const Subject& subject, RoomEvent event, Journal::Stored stored) {
  if (auto* const ended = std::get_if<room_event::MatchEnded>(&event))
    stored = log_once_stored(subject, *ended, std::move(stored));
  std::visit(
      [&](auto& typed) {
        if constexpr (requires { this->log(subject, typed); }) log(subject, typed);
      },
      event);
  recorder_->record(subject.room, subject.build.game, std::move(event), std::move(stored));
}

void RoomReporter::report_loss(const WorkerHandle& worker, const WorkerLoss& loss,
                               const std::string* suspect) {
  LogFields line{{"build", worker.build->name},
                 {"rooms", worker.rooms.size()},
                 {"cause", std::string(to_string(loss.fault.cause))}};
  if (const ChildProcess* const process = worker.running->process()) {
    line.insert(line.end(), {{"signal", loss.fault.signal}, {"pid", process->id()}});
  }
  if (suspect != nullptr && loss.fault.cause != Fault::Cause::killed) {
    line.insert(line.end(), {{"room", *suspect},
                             {"call", std::string(to_string(loss.suspects.begin()->second.call))}});
  }
  if (loss.unloadable) line.emplace_back("error", loss.unloadable->message);
  log_->write_limited(Severity::error, "worker_lost", std::move(line));
}

void RoomReporter::report_full_ring(const Subject& subject) {
  log_->write_limited(
      Severity::error, "journal_full",
      {{"room", subject.room},
       {"match", DataFolder::name(subject.match)},
       {"error", "ticks go unrecorded: the disk is behind, or --journal-bytes is too small"}});
}

void RoomReporter::report_slow(const Subject& subject, Tick tick) {
  ++metrics_.isolated;
  log_->write_limited(Severity::warning, "room_slow", fields_of(subject, tick));
}

void RoomReporter::report_isolation(const Subject& subject, const Fault& fault, Tick tick) {
  ++metrics_.isolated;
  log_->write_limited(Severity::warning, "room_isolated", fields_of(subject, fault, tick));
}

void RoomReporter::report_guilt(const Subject& subject, const Fault& fault, Tick tick) {
  LogFields line = fields_of(subject, fault, tick);
  if (subject.match != MatchId{})
    line.emplace_back("replay", folder_->replay(subject.match).string());
  log_->write_limited(Severity::error, "game_failed", std::move(line));
}

void RoomReporter::log(const Subject& subject, const room_event::StateRestored& restored) {
  ++metrics_.states_restored;
  log_->write_limited(Severity::error, "state_restored", fields_of(subject, restored.tick));
}

void RoomReporter::log(const Subject& subject, const room_event::MatchRecovered& recovered) {
  log_->write(Severity::info, "match_recovered",
              {{"room", subject.room},
               {"match", DataFolder::name(recovered.setup.id)},
               {"tick", recovered.tick.number},
               {"epoch", recovered.setup.epoch},
               {"build", subject.build.name}});
}

void RoomReporter::log(const Subject& subject, const room_event::MatchStarted& started) {
  ++metrics_.matches_started;
  log_->write(Severity::info, "match_started",
              {{"room", subject.room},
               {"match", DataFolder::name(started.setup.id)},
               {"tick", started.tick.number},
               {"resumed", started.resumed},
               {"epoch", started.setup.epoch},
               {"options", started.setup.options},
               {"build", subject.build.name},
               {"replay", folder_->replay(started.setup.id).string()}});
}

void RoomReporter::log(const Subject& subject, const room_event::PlayerJoined& joined) {
  log_->write_limited(Severity::info, "player_joined",
                      {{"room", subject.room},
                       {"seat", joined.seat.index},
                       {"player", player_text(joined.player)},
                       {"tick", joined.tick.number}});
}

void RoomReporter::log(const Subject& subject, const room_event::PlayerLeft& left) {
  log_->write_limited(Severity::info, "player_left",
                      {{"room", subject.room},
                       {"seat", left.seat.index},
                       {"player", player_text(left.player)},
                       {"tick", left.tick.number},
                       {"reason", name_of(left.reason)}});
}

Journal::Stored RoomReporter::log_once_stored(const Subject& subject, room_event::MatchEnded& ended,
                                              Journal::Stored then) {
  ++metrics_.matches_ended[std::size_t(ended.end.reason)];
  ended.failure.resize(std::min(ended.failure.size(), max_text_size));
  LogFields line{{"room", subject.room},
                 {"match", DataFolder::name(ended.match)},
                 {"tick", ended.end.tick.number},
                 {"hash", hash_text(ended.hash)},
                 {"digest", hash_text(ended.end.digest)},
                 {"reason", std::string(to_string(ended.end.reason))}};
  const Severity severity = ended.failure.empty() ? Severity::info : Severity::error;
  if (!ended.failure.empty()) line.emplace_back("error", ended.failure);
  line.emplace_back("result", folder_->result(ended.match).string());
  if (const std::string url = folder_->url_of(folder_->replay(ended.match)); !url.empty())
    line.emplace_back("replay_url", url);
  // Whoever reads the line may go straight to the files.
  return
      [log = log_, severity, line = std::move(line), then = std::move(then)](Expected<> outcome) {
        log->write(severity, "match_ended", line);
        if (then) then(std::move(outcome));
      };
}

void RoomReporter::log(const Subject& subject, const room_event::RoomFailed& failed) {
  log_->write_limited(
      Severity::error, "room_failed",
      {{"room", subject.room}, {"error", failed.error.message.substr(0, max_text_size)}});
}

void RoomReporter::log(const Subject& subject, const room_event::ConnectionEnded& ended) {
  using enum CloseReason::Kind;
  log_->write_limited(ended.reason.kind == orderly || ended.reason.kind == moved
                          ? Severity::info
                          : Severity::warning,
                      "connection_ended",
                      {{"room", subject.room},
                       {"player", player_text(ended.player)},
                       {"address", to_string(ended.address)},
                       {"reason", ended.reason.error.message.substr(0, max_text_size)}});
}

void RoomReporter::log(const Subject& subject, const room_event::DesyncsRepeated& repeated) {
  metrics_.desyncs_repeated += repeated.count;
  LogFields line = desync_subject(subject.room, repeated.player, repeated.seat);
  line.emplace_back("uninvestigated", repeated.count);
  log_->write_limited(Severity::warning, "desync_repeated", std::move(line));
}

void RoomReporter::log(const Subject& subject, Desync& desync) {
  ++metrics_.desyncs[std::size_t(desync.cause)];
  desyncs_->submit(subject.room, subject.build.game, std::move(desync));
}

}  // namespace backstep
