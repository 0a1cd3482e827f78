#pragma once

#include <optional>
#include <vector>

#include "client-sdk/core/prediction/predictor.hpp"
#include "protocol/messages.hpp"
#include "transport/connection/connection.hpp"

namespace backstep {

/// Tells the server about this client's desyncs, one at a time, and keeps the states that it may
/// ask for. Those that come too fast are folded into the next report.
class DesyncReporter {
 public:
  /// Takes the evidence when the confirmed tick has the wrong digest, before any repair.
  void capture(const Predictor& predictor);
  /// Resimulating did not help, so the server has to send a snapshot.
  void note_reproducible() { report_->reproducible = true; }

  void on_request(const message::StateRequest& request) { answer_ = request; }

  /// Sends a report or an upload, if one is due.
  void flush(Connection& connection, Instant now) {
    if (report_ || answer_) send(connection, now);
  }

  /// For a new stream, which makes earlier desyncs moot. A new connection also brings no answer.
  void forget(bool new_connection);

  /// Whether the server has been told everything, as far as this knows.
  [[nodiscard]] bool idle() const { return !report_ && !awaiting_answer_; }

 private:
  struct State {
    Tick tick;
    Buffer bytes;
  };

  void send(Connection& connection, Instant now);

  std::optional<message::DesyncReport> report_;  ///< Yet to be sent.
  std::vector<State> states_;
  bool awaiting_answer_ = false;
  std::optional<message::StateRequest> answer_;
  Instant next_report_at_ = Instant::min();
};

}  // namespace backstep
