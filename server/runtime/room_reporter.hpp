#pragma once

#include <memory>
#include <optional>

#include "server/storage/desync_report_writer.hpp"
#include "server/storage/journal.hpp"
#include "server/storage/journal_writer.hpp"
#include "server/telemetry/worker_metrics.hpp"

namespace backstep {

/// Where all of a server's rooms report to.
struct ReportSinks {
  const LoadedGame* game = nullptr;
  const DataFolder* folder = nullptr;
  EventLog* log = nullptr;
  Journal* journal = nullptr;
  DesyncReportWriter* desyncs = nullptr;
};

/// Passes what happens in one room on to the journal, the log and the metrics.
class RoomReporter final : public RoomObserver {
 public:
  /// All that it refers to must outlive it. `failure`, unless null, is told if the room fails.
  RoomReporter(std::string room, const ReportSinks& sinks, JournalWriter& writer,
               WorkerMetrics& metrics, std::shared_ptr<Error> failure);

  void on_event(RoomEvent event) override;
  void on_sealing() override;
  void on_sealed(const SealedTick& tick) override;

 private:
  void report(const room_event::MatchStarted& started);
  void report(const room_event::PlayerJoined& joined);
  void report(const room_event::PlayerLeft& left);
  void report(const room_event::MatchEnded& ended);
  void report(const room_event::RoomFailed& failed);
  void report(const room_event::ConnectionEnded& ended);
  void report(const room_event::DesyncsRepeated& repeated);
  void report(Desync&& desync);
  void report_gap();

  std::string room_;
  const ReportSinks* sinks_;
  JournalWriter* writer_;
  WorkerMetrics* metrics_;
  std::shared_ptr<Error> failure_;
  std::optional<MatchJournal> tape_;  ///< From a match's start to its end.
  Instant step_began_;
};

}  // namespace backstep
