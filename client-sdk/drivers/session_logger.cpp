#include "client-sdk/drivers/session_logger.hpp"

#include "client-sdk/core/client_core.hpp"

namespace backstep {
namespace {

std::string at_tick(const SessionDriver& driver) {
  return " at tick " + std::to_string(ask(driver.match(), &Match::tick).number);
}

}  // namespace

void SessionLogger::log_changes(SessionDriver& driver) {
  if (!log_) return;
  log_desyncs(driver);
  log_recording(driver);
  log_status(driver);
}

void SessionLogger::log_status(SessionDriver& driver) {
  const ClientStatus status = driver.status();
  if (std::exchange(status_, status) == status) return;
  std::string line(to_string(status));
  if (driver.match() != nullptr) line += at_tick(driver);
  LogLevel level = status == ClientStatus::reconnecting ? LogLevel::warning : LogLevel::info;
  if (status == ClientStatus::finished && driver.match_end()->reason != EndReason::finished) {
    line += ": " + std::string(to_string(driver.match_end()->reason));
  } else if (status == ClientStatus::closed) {
    line += ": " + driver.error()->message;
    if (driver.error()->code != ErrorCode::closed) level = LogLevel::error;
  }
  log_(level, line);
}

void SessionLogger::log_desyncs(SessionDriver& driver) {
  const ClientStats before = std::exchange(stats_, ask(driver.core(), &ClientCore::stats));
  if (stats_.desyncs > before.desyncs) {
    log_(LogLevel::warning,
         "desync found" + at_tick(driver) + "; the server's log names the fields that differ");
  }
  if (stats_.repaired_by_rollback > before.repaired_by_rollback) {
    log_(LogLevel::info, "repaired by a rollback" + at_tick(driver));
  }
  if (stats_.repaired_by_snapshot > before.repaired_by_snapshot) {
    log_(LogLevel::info, "repaired by a snapshot" + at_tick(driver));
  }
  if (stats_.events_dropped > 0 && before.events_dropped == 0) {
    log_(LogLevel::warning, "the game emits more events than the client keeps; some are dropped");
  }
  if (driver.correction().new_epoch) {
    log_(LogLevel::warning, "the server has lost ticks, and goes on" + at_tick(driver));
  }
}

void SessionLogger::log_recording(const SessionDriver& driver) {
  const std::shared_ptr<const Recording> before = std::exchange(recording_, driver.recording());
  if (recording_ == before) return;
  if (!recording_->path.empty() && recording_->path != ask(before.get(), &Recording::path)) {
    log_(LogLevel::info, "recording to " + recording_->path);
  }
  if (recording_->error) {
    log_(LogLevel::error, "the recording has stopped: " + recording_->error->message);
  }
}

}  // namespace backstep
