#include "server/telemetry/metrics.hpp"

#include <limits>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;

/// A page of metrics, each of them summed over the workers.
class Page {
 public:
  explicit Page(std::span<const WorkerMetrics> workers) : workers_(workers) {}

  template <class Read>
  [[nodiscard]] double sum(Read read) const {
    double total = 0;
    for (const WorkerMetrics& worker : workers_) total += double(std::invoke(read, worker));
    return total;
  }

  void gauge(const char* name, const char* help, double value) {
    add(name, help, MetricType::Gauge).emplace_back().gauge.value = value;
  }

  void counter(const char* name, const char* help, double value) {
    add(name, help, MetricType::Counter).emplace_back().counter.value = value;
  }

  /// One for each of the first `count` values of an enumeration, which `read` gives an array for.
  template <class Enum, class Read>
  void counters(const char* name, const char* help, const char* label, Read read) {
    std::vector<ClientMetric>& metrics = add(name, help, MetricType::Counter);
    for (std::size_t i = 0; i < std::invoke(read, workers_.front()).size(); ++i) {
      ClientMetric& metric = metrics.emplace_back();
      metric.label = {{label, std::string(to_string(Enum(i)))}};
      metric.counter.value =
          sum([&](const WorkerMetrics& worker) { return std::invoke(read, worker)[i]; });
    }
  }

  void histogram(const char* name, const char* help, Histogram WorkerMetrics::* member) {
    ClientMetric::Histogram& out = add(name, help, MetricType::Histogram).emplace_back().histogram;
    out.sample_sum =
        sum([&](const WorkerMetrics& worker) { return in_seconds((worker.*member).sum); });
    for (std::size_t i = 0; i <= Histogram::bounded_buckets; ++i) {
      for (const WorkerMetrics& worker : workers_) out.sample_count += (worker.*member).counts[i];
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

  std::span<const WorkerMetrics> workers_;
  std::vector<prometheus::MetricFamily> families_;
};

void add_play(Page& page) {
  const auto host = [&](std::uint64_t HostCounters::* member) {
    return page.sum([member](const WorkerMetrics& worker) { return worker.host.*member; });
  };
  page.gauge("rooms", "Rooms that are open.", page.sum(&WorkerMetrics::rooms));
  page.gauge("rooms_in_play", "Rooms with a player connected to a match under way.",
             page.sum(&WorkerMetrics::rooms_in_play));
  page.gauge("connections", "Connected clients.", page.sum(&WorkerMetrics::connections));
  page.counter("matches_started_total", "Matches started or resumed.",
               page.sum(&WorkerMetrics::matches_started));
  page.counters<EndReason>("matches_ended_total", "Matches ended.", "reason",
                           &WorkerMetrics::matches_ended);
  page.counter("ticks_total", "Ticks sealed.", host(&HostCounters::ticks));
  page.counter("inputs_total", "Inputs of occupied seats.", host(&HostCounters::inputs));
  page.counter("late_inputs_total", "Inputs that missed their tick.",
               host(&HostCounters::late_inputs));
  page.counter("digests_compared_total", "Clients' digests compared with the server's.",
               host(&HostCounters::digests_compared));
  page.counter("snapshots_sent_total", "Snapshots sent to join or repair.",
               host(&HostCounters::snapshots_sent));
  page.counters<DesyncCause>("desyncs_total", "Desyncs investigated.", "cause",
                             &WorkerMetrics::desyncs);
  page.counter("desyncs_repeated_total", "Desyncs of clients that had too many to investigate.",
               page.sum(&WorkerMetrics::desyncs_repeated));
  page.histogram("tick_lateness_seconds", "How long after its deadline a tick was sealed.",
                 &WorkerMetrics::lateness);
  page.histogram("step_seconds", "Time to step, serialize and hash a tick.",
                 &WorkerMetrics::step_time);
  page.histogram("round_trip_seconds", "Each client's round trip, sampled once a second.",
                 &WorkerMetrics::round_trip);
}

void add_traffic(Page& page) {
  using Traffic = WorkerMetrics::Traffic;
  const auto add = [&](const char* name, const char* help, std::uint64_t Traffic::* member) {
    page.counter(name, help, page.sum([member](const WorkerMetrics& worker) {
      return worker.traffic.*member;
    }));
  };
  add("datagrams_received_total", "Datagrams read.", &Traffic::datagrams_received);
  add("datagrams_sent_total", "Datagrams handed to the kernel.", &Traffic::datagrams_sent);
  add("received_bytes_total", "UDP payload read.", &Traffic::bytes_received);
  add("sent_bytes_total", "UDP payload handed to the kernel.", &Traffic::bytes_sent);
  add("send_failures_total", "Datagrams that the kernel would not send.", &Traffic::send_failures);
  add("kernel_drops_total", "Datagrams lost to a full receive buffer.", &Traffic::kernel_drops);
  page.counters<DropReason>("datagrams_dropped_total", "Datagrams read and ignored.", "reason",
                            [](const WorkerMetrics& worker) { return worker.host.drops.counts; });
}

}  // namespace

std::string metrics_text(std::span<const WorkerMetrics> workers, const JournalMetrics& journal,
                         const MemoryBudget& memory, const EventLog& log) {
  Page page(workers);
  add_play(page);
  add_traffic(page);
  page.gauge("journal_lag_seconds", "Time since everything was last on the disk.",
             in_seconds(journal.lag));
  page.gauge("journal_backlog_bytes", "What waits in the ring for the disk.",
             double(journal.backlog_bytes));
  page.counter("journal_errors_total", "Writes that the disk refused.", double(journal.errors));
  page.counter("journal_gaps_total", "Times that a match's ticks found the ring full.",
               page.sum(&WorkerMetrics::journal_gaps));
  page.gauge("results_unposted", "Results that --result-url has yet to acknowledge.",
             double(journal.unposted_results));
  page.gauge("room_memory_bytes", "The most that the open rooms may take.", double(memory.used()));
  page.gauge("room_memory_limit_bytes", "Past this, no room opens.", double(memory.limit()));
  page.counter("log_lines_dropped_total", "Lines lost because the log was not read in time.",
               double(log.lines_dropped()));
  page.counter("log_lines_suppressed_total", "Lines left out of a flood of one event.",
               double(log.lines_suppressed()));
  return page.text();
}

}  // namespace backstep
