#pragma once

#include "client-sdk/session_driver.hpp"

namespace backstep {

/// Writes the client's log, by telling what has changed since it last looked. So the logic knows
/// nothing of logging, and the game's callback is only ever called from an update.
class Narrator {
 public:
  explicit Narrator(Log log) : log_(std::move(log)) {}

  void look_at(SessionDriver& driver);

 private:
  void tell_status(SessionDriver& driver);
  void tell_troubles(SessionDriver& driver);
  void tell_recording(const SessionDriver& driver);

  Log log_;
  std::optional<ClientStatus> status_;
  ClientStats stats_;
  std::shared_ptr<const Recording> recording_;
};

}  // namespace backstep
