#pragma once

#include <memory>
#include <optional>

#include "server/storage/desync_report_writer.hpp"
#include "server/storage/journal/room_journal.hpp"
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

/// Told once whether a new room has its first match, and which.
using RoomOpened = std::function<void(Expected<MatchId>)>;

/// Passes what happens in one room on to the journal, the log and the metrics.
class RoomReporter final : public RoomObserver {
 public:
  /// `sinks` and `metrics` must outlive it. `opened` may be empty.
  RoomReporter(std::string room, const ReportSinks& sinks, std::size_t worker,
               WorkerMetrics& metrics, RoomOpened opened);
  RoomReporter(const RoomReporter&) = delete;
  RoomReporter& operator=(const RoomReporter&) = delete;
  ~RoomReporter() override;

  void on_event(RoomEvent event) override;
  void on_stepping(MatchId match) override;
  void on_sealed(const SealedTick& tick) override;
  [[nodiscard]] std::optional<Expected<>> stored() const override { return journal_.stored(); }

 private:
  void report(const room_event::MatchAnnounced& announced);
  void report(const room_event::MatchRecovered& recovered);
  void report(const room_event::MatchStarted& started);
  void report(const room_event::PlayerJoined& joined);
  void report(const room_event::PlayerLeft& left);
  void report(const room_event::RoomFailed& failed);
  void report(const room_event::ConnectionEnded& ended);
  void report(const room_event::DesyncsRepeated& repeated);
  void report(Desync& desync);
  void report_end(room_event::MatchEnded& ended);
  void answer(Expected<MatchId> outcome);

  std::string room_;
  const ReportSinks* sinks_;
  WorkerMetrics* metrics_;
  RoomOpened opened_;
  RoomJournal journal_;
  MatchId match_{};
  Instant step_began_;
};

}  // namespace backstep
