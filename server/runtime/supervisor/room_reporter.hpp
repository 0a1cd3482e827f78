#pragma once

#include "server/runtime/supervisor/worker_pool.hpp"
#include "server/storage/desync_report_writer.hpp"
#include "server/storage/journal/journal.hpp"

namespace backstep {

/// Passes what happens in rooms on to the recorder, the log and the metrics.
class RoomReporter {
 public:
  /// Which room something has happened in.
  struct Subject {
    const std::string& room;
    const Build& build;
    MatchId match{};  ///< Zero if it has none.
  };

  /// The references must outlive it.
  RoomReporter(const DataFolder& folder, RoomRecorder& recorder, DesyncReportWriter& desyncs,
               EventLog& log)
      : folder_(&folder), recorder_(&recorder), desyncs_(&desyncs), log_(&log) {}

  /// `stored` is as for the recorder.
  void report(const Subject& subject, RoomEvent event, Journal::Stored stored = {});

  /// `suspect` is the name of the first, if that is known.
  void report_loss(const WorkerHandle& worker, const WorkerLoss& loss, const std::string* suspect);
  void report_full_ring(const Subject& subject);
  void report_slow(const Subject& subject, Tick tick);
  /// In these two, `tick` is the one that the room was to play next.
  void report_isolation(const Subject& subject, const Fault& fault, Tick tick);
  void report_guilt(const Subject& subject, const Fault& fault, Tick tick);

  [[nodiscard]] const RoomMetrics& metrics() const { return metrics_; }

 private:
  void log(const Subject& subject, const room_event::MatchRecovered& recovered);
  void log(const Subject& subject, const room_event::MatchStarted& started);
  void log(const Subject& subject, const room_event::StateRestored& restored);
  void log(const Subject& subject, const room_event::PlayerJoined& joined);
  void log(const Subject& subject, const room_event::PlayerLeft& left);
  void log(const Subject& subject, const room_event::RoomFailed& failed);
  void log(const Subject& subject, const room_event::ConnectionEnded& ended);
  void log(const Subject& subject, const room_event::DesyncsRepeated& repeated);
  void log(const Subject& subject, Desync& desync);
  Journal::Stored log_once_stored(const Subject& subject, room_event::MatchEnded& ended,
                                  Journal::Stored then);

  const DataFolder* folder_;
  RoomRecorder* recorder_;
  DesyncReportWriter* desyncs_;
  EventLog* log_;
  RoomMetrics metrics_;
};

}  // namespace backstep
