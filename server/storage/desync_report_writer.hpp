#pragma once

#include <map>
#include <set>
#include <string>

#include "replay/report.hpp"
#include "server/storage/data_folder.hpp"
#include "server/storage/game_description.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// Turns the evidence of desyncs into log lines and report files, on a thread of its own. However
/// many there are, the queue, the log and the disk stay within bounds.
class DesyncReportWriter {
 public:
  /// `folder` and `log` must outlive it.
  DesyncReportWriter(const DataFolder& folder, EventLog& log, std::uint64_t report_bytes);

  /// Called on its thread with each report that it has written. Set it before the first submit().
  std::function<void(const Path&)> on_written;

  void submit(const std::string& room, const GameRef& game, Desync desync);
  void finish() { thread_.finish(); }

 private:
  /// All that is remembered of one signature.
  struct Fault {
    std::uint64_t count = 0;
    std::uint64_t reports = 0;
    std::set<std::pair<MatchId, PlayerId>> told;  ///< Those who have had a full line.
  };

  void investigate(const DesyncReportFile& report, const Schema& state);
  Expected<std::string> write_report(const DesyncReportFile& report, Fault& fault);

  const DataFolder* folder_;
  EventLog* log_;
  std::uint64_t max_report_bytes_;
  std::uint64_t report_bytes_;
  std::map<std::uint64_t, Fault> faults_;
  std::size_t remembered_ = 0;
  std::atomic<std::size_t> waiting_bytes_ = 0;
  JobThread thread_{"backstep-desync", 1024};
};

/// The fields that say whose desync it was.
LogFields desync_subject(const std::string& room, PlayerId player, std::optional<Seat> seat);

}  // namespace backstep
