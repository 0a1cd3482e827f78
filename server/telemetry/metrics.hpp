#pragma once

#include <span>
#include <string>

#include "room/host/memory_budget.hpp"
#include "server/telemetry/log.hpp"
#include "server/telemetry/worker_metrics.hpp"

namespace backstep {

struct JournalMetrics {
  Duration lag{};  ///< Since everything was last on the disk.
  std::size_t backlog_bytes = 0;
  std::uint64_t errors = 0;
  std::size_t unposted_results = 0;
};

/// The server's totals in Prometheus's text format. No label holds a user's text.
std::string metrics_text(std::span<const WorkerMetrics> workers, const JournalMetrics& journal,
                         const MemoryBudget& memory, const EventLog& log);

}  // namespace backstep
