#pragma once

#include <optional>
#include <string>

#include "server/telemetry/log.hpp"
#include "server/telemetry/worker_metrics.hpp"

namespace backstep {

/// Running totals of what rooms have reported.
struct RoomMetrics {
  std::uint64_t matches_started = 0;
  std::array<std::uint64_t, 4> matches_ended{};  ///< By EndReason.
  std::array<std::uint64_t, 3> desyncs{};        ///< By DesyncCause.
  std::uint64_t desyncs_repeated = 0;
  std::uint64_t states_restored = 0;
  std::uint64_t isolated = 0;
};

struct FleetMetrics {
  bool has_reached_store = false;
  bool is_store_up = false;
  std::size_t servers = 0;  ///< With this one.
  std::size_t moving = 0;
  std::size_t waiting_results = 0;  ///< For the store.
  std::size_t ended = 0;            ///< Matches whose copy in the store is yet to be deleted.
  std::uint64_t moved = 0;
  std::uint64_t failed_moves = 0;
  std::uint64_t taken_over = 0;
  std::uint64_t fenced = 0;
  std::uint64_t sent_bytes = 0;
  std::uint64_t refusals = 0;  ///< Of a store that is full.
};

struct SupervisorMetrics {
  WorkerMetrics workers;  ///< Summed over all that have run, and the listener.
  RoomMetrics events;
  std::uint64_t kernel_drops = 0;
  std::uint64_t workers_lost = 0;
  std::size_t running_workers = 0;
  std::size_t rooms = 0;
  std::size_t rooms_in_play = 0;
  std::size_t connections = 0;
  std::size_t memory_reserved = 0;
  std::size_t memory_limit = 0;
  std::optional<FleetMetrics> fleet;
};

struct JournalMetrics {
  Duration lag{};  ///< Since everything was last on the disk.
  std::size_t backlog_bytes = 0;
  std::uint64_t errors = 0;
  std::size_t unposted_results = 0;
  std::size_t pending_uploads = 0;
};

/// The server's totals in Prometheus's text format. No label holds a user's text.
std::string metrics_text(const SupervisorMetrics& server, const JournalMetrics& journal,
                         const EventLog& log);

}  // namespace backstep
