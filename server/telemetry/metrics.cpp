#include "server/telemetry/metrics.hpp"

#include <limits>
#include <span>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

class Page {
 public:
  void gauge(const char* name, const char* help, auto value) {
    add(name, help, MetricType::Gauge).emplace_back().gauge.value = double(value);
  }

  void counter(const char* name, const char* help, std::uint64_t value) {
    add(name, help, MetricType::Counter).emplace_back().counter.value = double(value);
  }

  /// One for each value of an enumeration, from zero on.
  template <class Enum>
  void counters(const char* name, const char* help, const char* label,
                std::span<const std::uint64_t> values) {
    std::vector<ClientMetric>& metrics = add(name, help, MetricType::Counter);
    for (std::size_t i = 0; i < values.size(); ++i) {
      ClientMetric& metric = metrics.emplace_back();
      metric.label = {{label, std::string(to_string(Enum(i)))}};
      metric.counter.value = double(values[i]);
    }
  }

  void histogram(const char* name, const char* help, const Histogram& histogram) {
    ClientMetric::Histogram& out = add(name, help, MetricType::Histogram).emplace_back().histogram;
    out.sample_sum = in_seconds(histogram.sum);
    for (std::size_t i = 0; i <= Histogram::bounded_buckets; ++i) {
      out.sample_count += histogram.counts[i];
      out.bucket.push_back({out.sample_count, i < Histogram::bounded_buckets
                                                  ? in_seconds(Histogram::upper_bound(i))
                                                  : std::numeric_limits<double>::infinity()});
    }
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer{}.Serialize(families_);
  }

 private:
  std::vector<ClientMetric>& add(const std::string& name, const char* help, MetricType type) {
    families_.push_back({"backstep_" + name, help, type});
    return families_.back().metric;
  }

  std::vector<prometheus::MetricFamily> families_;
};

void add_play(Page& page, const SupervisorMetrics& server) {
  const HostCounters& host = server.workers.host;
  const RoomMetrics& events = server.events;
  page.gauge("rooms", "Rooms that are open.", server.rooms);
  page.gauge("rooms_in_play", "Rooms with a player connected to a match under way.",
             server.rooms_in_play);
  page.gauge("connections", "Connected clients.", server.connections);
  page.counter("matches_started_total", "Matches started or resumed.", events.matches_started);
  page.counters<EndReason>("matches_ended_total", "Matches ended.", "reason", events.matches_ended);
  page.counter("ticks_total", "Ticks sealed.", host.ticks);
  page.counter("inputs_total", "Inputs of occupied seats.", host.inputs);
  page.counter("late_inputs_total", "Inputs that missed their tick.", host.late_inputs);
  page.counter("digests_compared_total", "Clients' digests compared with the server's.",
               host.digests_compared);
  page.counter("snapshots_sent_total", "Snapshots sent to join or repair.", host.snapshots_sent);
  page.counters<DesyncCause>("desyncs_total", "Desyncs investigated.", "cause", events.desyncs);
  page.counter("desyncs_repeated_total", "Desyncs of clients that had too many to investigate.",
               events.desyncs_repeated);
  page.histogram("tick_lateness_seconds", "How long after its deadline a tick was sealed.",
                 server.workers.lateness);
  page.histogram("step_seconds", "Time to step, serialize and hash a tick.",
                 server.workers.step_time);
  page.histogram("round_trip_seconds", "Each client's round trip, sampled once a second.",
                 server.workers.round_trip);
}

void add_workers(Page& page, const SupervisorMetrics& server) {
  page.gauge("workers", "Workers that are running.", server.running_workers);
  page.counter("workers_lost_total",
               "Workers that crashed, hung, ran out of memory or were killed.",
               server.workers_lost);
  page.counter("rooms_isolated_total",
               "Rooms that were given a worker of their own, for a fault or for being slow.",
               server.events.isolated);
  page.counter("states_restored_total", "States that had been written over between two ticks.",
               server.events.states_restored);
  page.gauge("room_memory_bytes", "The most that the open rooms may take.", server.memory_reserved);
  page.gauge("room_memory_limit_bytes", "Past this, no room opens.", server.memory_limit);
}

void add_traffic(Page& page, const SupervisorMetrics& server) {
  const WorkerMetrics::Traffic& traffic = server.workers.traffic;
  page.counter("datagrams_received_total", "Datagrams read.", traffic.datagrams_received);
  page.counter("datagrams_sent_total", "Datagrams handed to the kernel.", traffic.datagrams_sent);
  page.counter("received_bytes_total", "UDP payload read.", traffic.bytes_received);
  page.counter("sent_bytes_total", "UDP payload handed to the kernel.", traffic.bytes_sent);
  page.counter("send_failures_total", "Datagrams that the kernel would not send.",
               traffic.send_failures);
  page.counter("kernel_drops_total", "Datagrams lost to a full receive buffer.",
               server.kernel_drops);
  page.counters<DropReason>("datagrams_dropped_total", "Datagrams read and ignored.", "reason",
                            server.workers.host.drops.counts);
}

void add_fleet(Page& page, const FleetMetrics& fleet) {
  page.gauge("store_up", "Whether the fleet's store answers.", fleet.is_store_up ? 1 : 0);
  page.counter("store_sent_bytes_total", "Keys and values sent to the store.", fleet.sent_bytes);
  page.counter("store_refusals_total", "Writes that the store had no memory for.", fleet.refusals);
  page.gauge("fleet_servers", "Servers of the fleet, as this one last saw it.", fleet.servers);
  page.gauge("results_waiting", "Results that wait for the store.", fleet.waiting_results);
  page.counter("rooms_moved_total", "Rooms handed to another server.", fleet.moved);
  page.counter("moves_failed_total", "Moves that came to nothing.", fleet.failed_moves);
  page.counter("rooms_taken_over_total", "Rooms taken over from a server that had vanished.",
               fleet.taken_over);
  page.counter("rooms_fenced_total", "Rooms that turned out to be another server's.", fleet.fenced);
}

}  // namespace

std::string metrics_text(const SupervisorMetrics& server, const JournalMetrics& journal,
                         const EventLog& log) {
  Page page;
  add_play(page, server);
  add_workers(page, server);
  add_traffic(page, server);
  if (server.fleet) add_fleet(page, *server.fleet);
  page.gauge("journal_lag_seconds", "Time since everything was last on the disk.",
             in_seconds(journal.lag));
  page.gauge("journal_backlog_bytes", "What waits in the rings for the disk.",
             journal.backlog_bytes);
  page.counter("journal_errors_total", "Writes that the disk refused.", journal.errors);
  page.counter("journal_gaps_total", "Times that a match's ticks found a ring full.",
               server.workers.journal_gaps);
  page.gauge("results_unposted", "Results that --result-url has yet to acknowledge.",
             journal.unposted_results);
  page.gauge("uploads_pending", "Files that --upload-url has yet to take.",
             journal.pending_uploads);
  page.counter("log_lines_dropped_total", "Lines lost because the log was not read in time.",
               log.lines_dropped());
  page.counter("log_lines_suppressed_total", "Lines left out of a flood of one event.",
               log.lines_suppressed());
  return page.text();
}

}  // namespace backstep
