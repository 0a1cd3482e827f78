#include "server/runtime/supervisor/supervisor.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// A flood can put the watching of workers off by this many datagrams, and no more.
constexpr std::size_t max_datagrams_per_turn = 4 * BatchSocket::batch_size;

constexpr std::size_t max_lookups = 1 << 16;
constexpr Duration drop_check_interval = 1s;
constexpr Duration drop_report_interval = 10s;

}  // namespace

Supervisor::Supervisor(const Config& config, const Parts& parts, SharedPort port, Descriptor socket)
    : log_(&parts.log),
      journal_(&parts.journal),
      port_(std::move(port)),
      socket_(std::in_place, std::move(socket), port_->address()),
      finder_("backstep-find", max_lookups),
      handshakes_(config.handshakes_per_second, system_entropy().draw<std::uint64_t>()),
      fleet_(make_fleet(config, parts)),
      reporter_(parts.folder, recorder(), parts.desyncs, parts.log),
      data_copies_(parts.folder, parts.log),
      workers_(config.workers, parts.builds, *port_, parts.journal),
      rooms_({.journal = parts.journal,
              .reporter = reporter_,
              .data_copies = data_copies_,
              .check_storage = config.listener.check_storage,
              .pass_on_stored =
                  [this](RoomId room, MatchId match, const Expected<>& outcome) {
                    jobs_.post([=, this] { rooms_.on_stored(room, match, outcome); });
                  },
              .memory_limit = config.workers.memory_limit},
             workers_, parts.builds, config.default_options),
      listener_(config.admission, with_finders(config.listener), rooms_, system_entropy(),
                *socket_) {}

std::unique_ptr<FleetDriver> Supervisor::make_fleet(const Config& config, const Parts& parts) {
  if (!config.fleet) return nullptr;
  return std::make_unique<FleetDriver>(
      *config.fleet, FleetDriver::Parts{parts.builds, parts.folder, parts.journal, parts.log, jobs_,
                                        rooms_, listener_});
}

Listener::Config Supervisor::with_finders(Listener::Config config) {
  if (fleet_) config.look_elsewhere = [this](const Admission& client) { fleet().refer(client); };
  config.finding = [this](const std::function<void()>& job) {
    if (!finder_.post(job)) job();
  };
  return config;
}

// Any thread

void Supervisor::start(std::vector<std::function<void()>> first_jobs) {
  thread_ = std::thread([this, jobs = std::move(first_jobs)]() mutable {
    name_thread("backstep-main");
    for (std::function<void()>& job : jobs) std::exchange(job, nullptr)();
    run();
  });
}

void Supervisor::drain() {
  jobs_.post([this] {
    listener_.drain();
    workers_.drain();
    if (fleet_) fleet().drain();
  });
}

void Supervisor::end_workers() {
  if (!thread_.joinable()) return;
  drain();
  jobs_.post([this] { workers_.finish(steady_now()); });
  have_workers_ended_.wait();
}

void Supervisor::leave_fleet() {
  if (!fleet_) return;
  // Otherwise its lease runs out a moment later.
  static_cast<void>(
      ask<void>([this](const auto& answer) { fleet().leave([answer] { answer({}); }); }));
}

void Supervisor::stop() {
  if (!thread_.joinable()) return;
  end_workers();
  jobs_.post([this] { is_stopping_ = true; });
  thread_.join();
  if (fleet_) fleet_->finish();
  finder_.finish();
  socket_.reset();
  port_.reset();
}

// Its own thread

void Supervisor::run() {
  while (!is_stopping_) {
    take_turn();
    if (!workers_.is_finishing() || !workers_.empty() || std::exchange(has_ended_workers_, true))
      continue;
    rooms_.close_all();
    workers_ended_.set_value();
  }
  jobs_.close();
}

void Supervisor::take_turn() {
  awaited_ = {jobs_.awaited(), socket_->awaited()};
  workers_.add_awaited(awaited_);
  const bool has_work = !workers_.empty() || rooms_.room_count() > 0;
  wait_for_any(awaited_, std::min({listener_.deadline(), has_work ? watch_at_ : never,
                                   log_drops_at_, fleet_ ? fleet().deadline() : never}));

  workers_.serve(std::span(awaited_).subspan(2), rooms_);
  const Instant now = steady_now();
  rooms_.settle(listener_, now);
  if (awaited_[0].revents != 0) jobs_.run_jobs();
  if (awaited_[1].revents != 0) receive(now);
  if (now >= watch_at_) {
    watch_at_ = now + Watchdog::interval;
    workers_.watch(now, rooms_);
    rooms_.place_waiting_rooms(now);
  }
  if (now >= log_drops_at_) log_drops(now);
  if (fleet_) fleet_->advance();
  rooms_.settle(listener_, now);
  listener_.advance(now);
  socket_->flush();
}

void Supervisor::receive(Instant now) {
  const std::int64_t unix_seconds = unix_now();
  for (std::size_t received = 0; received < max_datagrams_per_turn;
       received += BatchSocket::batch_size) {
    const std::span<const Datagram> batch = socket_->receive();
    for (const Datagram& datagram : batch) {
      if (!handshakes_.admits(datagram, now)) {
        ++rate_limited_;
      } else if (const auto admission =
                     listener_.receive(datagram.address, datagram.bytes, now, unix_seconds)) {
        listener_.admit(*admission, now);
      }
    }
    if (batch.size() < BatchSocket::batch_size) return;
  }
}

SupervisorMetrics Supervisor::known_metrics() const {
  SupervisorMetrics metrics{
      .workers = {.host = {.drops = listener_.drops()}, .traffic = socket_->traffic()},
      .events = reporter_.metrics(),
      .kernel_drops = port_->kernel_drops(),
      .rooms = rooms_.room_count(),
      .rooms_in_play = rooms_.count_interrupted(),
      .connections = listener_.connection_count(),
      .memory_reserved = rooms_.reserved_memory()};
  metrics.workers.host.drops[DropReason::rate_limited] += rate_limited_;
  workers_.add_metrics(metrics);
  if (fleet_) metrics.fleet = fleet_->fleet().metrics();
  return metrics;
}

void Supervisor::log_drops(Instant now) {
  const DropCounts drops = known_metrics().workers.host.drops;
  log_drops_at_ = now + drop_check_interval;
  if (drops.total() == logged_drops_.total()) return;
  LogFields line;
  for (std::size_t i = 0; i < drop_reason_count; ++i) {
    const std::uint64_t count = drops.counts[i] - logged_drops_.counts[i];
    if (count > 0) line.emplace_back(to_string(DropReason(i)), count);
  }
  log_->write(Severity::info, "datagrams_dropped", std::move(line));
  logged_drops_ = drops;
  log_drops_at_ = now + drop_report_interval;
}

}  // namespace backstep
