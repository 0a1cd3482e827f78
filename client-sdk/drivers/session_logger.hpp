#pragma once

#include "client-sdk/drivers/session_driver.hpp"

namespace backstep {

/// Writes the client's log, by telling what has changed since it last looked. So the logic knows
/// nothing of logging, and the game's callback is only ever called from an update.
class SessionLogger {
 public:
  explicit SessionLogger(Log log) : log_(std::move(log)) {}

  void log_changes(SessionDriver& driver);

 private:
  void log_status(SessionDriver& driver);
  void log_desyncs(SessionDriver& driver);
  void log_recording(const SessionDriver& driver);

  Log log_;
  std::optional<ClientStatus> status_;
  ClientStats stats_;
  std::shared_ptr<const Recording> recording_;
};

}  // namespace backstep
