#include "server/runtime/worker.hpp"

#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <sys/prctl.h>
#include <sys/timerfd.h>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_posted_jobs = 8192;

/// A flood can put a deadline off by this many datagrams, and no more.
constexpr std::size_t max_datagrams_per_turn = 32 * BatchSocket::batch_size;

/// While turns bring this many on average, more are surely coming, and being woken for them would
/// be a waste.
constexpr double busy_turn = 3;

constexpr Duration housekeeping_interval = 1s;
constexpr Duration drop_report_interval = 10s;

}  // namespace

/// Gives the worker a turn when a datagram waits, its deadline comes or a job has run. The timer is
/// a bare timerfd because moving one of Asio's cancels its handler, which costs an allocation.
class Worker::Loop {
 public:
  Loop(Worker& worker, int socket)
      : worker_(worker),
        socket_number_(socket),
        socket_{asio::posix::stream_descriptor{context_}},
        timer_{{context_, ::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)}} {}
  ~Loop() { release_socket(); }

  void run() {
    post([] {});
    context_.run();
  }
  void stop() { context_.stop(); }
  void release_socket() { socket_.descriptor.release(); }

  void post(std::function<void()> job) {
    ++worker_.posted_;
    asio::post(context_, [this, job = std::move(job)] {
      job();
      if (--worker_.posted_ == 0 && !context_.stopped()) work();
    });
  }

 private:
  struct Source {
    asio::posix::stream_descriptor descriptor;
    bool awaited = false;
  };

  void work() {
    if (take_turn()) {
      // A socket in an epoll set takes a lock for each datagram, both ways.
      release_socket();
      while (worker_.posted_.load(std::memory_order_relaxed) == 0 && take_turn()) continue;
    }
    const Duration deadline = std::max(worker_.deadline().time_since_epoch(), Duration{1});
    // Setting the timer also clears an expiry that has not been read.
    if (deadline != timer_set_to_ || !timer_.awaited) {
      const itimerspec when{.it_value = {deadline / 1s, (deadline % 1s).count()}};
      ::timerfd_settime(timer_.descriptor.native_handle(), TFD_TIMER_ABSTIME, &when, nullptr);
      timer_set_to_ = deadline;
    }
    if (!socket_.descriptor.is_open()) socket_.descriptor.assign(socket_number_);
    await(timer_);
    await(socket_);
  }

  /// Returns whether the worker is busy. Its turns are then only a sleep, a receive and a send.
  bool take_turn() {
    mean_turn_ += (static_cast<double>(worker_.take_turn()) - mean_turn_) / 16;
    return mean_turn_ >= busy_turn;
  }

  /// A wait that release_socket() cancels ends in a turn like any other, and so is renewed.
  void await(Source& source) {
    if (std::exchange(source.awaited, true)) return;
    source.descriptor.async_wait(asio::posix::descriptor_base::wait_read,
                                 [this, &source](const std::error_code& /*cancelled*/) {
                                   source.awaited = false;
                                   work();
                                 });
  }

  Worker& worker_;
  asio::io_context context_{1};
  int socket_number_;
  Source socket_;
  Source timer_;
  Duration timer_set_to_{};
  double mean_turn_ = 0;  ///< In datagrams.
};

Worker::Worker(Config config, BatchSocket socket)
    : config_(std::move(config)),
      socket_(std::move(socket)),
      handshakes_(config_.handshakes_per_second, system_entropy().draw<std::uint64_t>()),
      host_(host_config(), system_entropy(), *socket_),
      loop_(std::make_unique<Loop>(*this, socket_->descriptor())) {}

Worker::~Worker() { stop(); }

HostConfig Worker::host_config() {
  HostConfig config = config_.host;
  config.observe = [this](const std::string& room) {
    return std::make_unique<RoomReporter>(room, config_.sinks, config_.host.worker, metrics_,
                                          std::exchange(next_opened_, nullptr));
  };
  return config;
}

void Worker::start() {
  thread_ = std::thread([this] {
    name_thread("backstep-worker");
    ::prctl(PR_SET_TIMERSLACK, 1);  // Or else each sleep may last 50 µs too long.
    loop_->run();
  });
}

void Worker::drain() {
  loop_->post([this] { host_.drain(); });
}

void Worker::stop() {
  if (stopped_.exchange(true) || !thread_.joinable()) return;
  loop_->post([this] {
    host_.suspend(steady_now());
    socket_->flush();
    loop_->stop();
  });
  thread_.join();
  loop_->release_socket();
  socket_.reset();
}

bool Worker::post(std::function<void()> job) {
  if (posted_ >= max_posted_jobs) return false;
  loop_->post(std::move(job));
  return true;
}

std::size_t Worker::take_turn() {
  std::this_thread::sleep_until(turn_began_ + config_.batch_window);
  const std::int64_t unix_seconds = unix_now();
  Instant now = turn_began_ = steady_now();
  std::size_t received = 0;
  // The clock is read before the socket, so all that arrived by `now` is in when a tick is sealed.
  for (;; now = steady_now()) {
    const std::span<const Datagram> batch = socket_->receive();
    for (std::size_t i = 0; i < batch.size(); ++i) {
      if (i + 1 < batch.size()) host_.expect(batch[i + 1].bytes);
      receive(batch[i], now, unix_seconds);
    }
    received += batch.size();
    if (batch.size() < BatchSocket::batch_size || received >= max_datagrams_per_turn) break;
  }
  if (now >= housekeeping_at_) do_housekeeping(now);
  host_.advance(now);
  socket_->flush();
  return received;
}

void Worker::receive(const Datagram& datagram, Instant now, std::int64_t unix_seconds) {
  if (!handshakes_.admits(datagram, now)) {
    ++rate_limited_;
    return;
  }
  const std::optional<Admission> admission =
      host_.receive(datagram.address, datagram.bytes, now, unix_seconds);
  if (!admission) return;
  Worker& owner = config_.owner_of(Host::room_name(admission->ticket));
  if (&owner == this) return host_.admit(*admission, now);
  if (!owner.post([&owner, admitted = *admission] { owner.host_.admit(admitted, steady_now()); })) {
    ++rate_limited_;
  }
}

void Worker::do_housekeeping(Instant now) {
  housekeeping_at_ = now + housekeeping_interval;
  host_.each_room([this](const Room& room) {
    for (const auto& member : room.membership().members()) {
      if (member->ready()) metrics_.round_trip.add(member->connection().round_trip());
    }
  });

  const DropCounts drops = host_counters().drops;
  if (now < log_drops_at_ || drops.total() == logged_drops_.total()) return;
  LogFields line;
  for (std::size_t i = 0; i < drop_reason_count; ++i) {
    const std::uint64_t count = drops.counts[i] - logged_drops_.counts[i];
    if (count > 0) line.emplace_back(to_string(DropReason(i)), count);
  }
  config_.sinks.log->write(Severity::info, "datagrams_dropped", std::move(line));
  logged_drops_ = drops;
  log_drops_at_ = now + drop_report_interval;
}

Expected<> Worker::open_room(const std::string& name, MatchPlan plan, RoomOpened opened) {
  next_opened_ = std::move(opened);
  Expected<> begun = host_.open_room(name, std::move(plan), steady_now());
  next_opened_ = nullptr;
  return begun;
}

HostCounters Worker::host_counters() const {
  HostCounters counters = host_.counters();
  counters.drops[DropReason::rate_limited] += rate_limited_;
  return counters;
}

WorkerMetrics Worker::metrics() {
  WorkerMetrics metrics = metrics_;
  metrics.host = host_counters();
  metrics.traffic = socket_->traffic();
  metrics.rooms = host_.room_count();
  metrics.connections = host_.connection_count();
  host_.each_room(
      [&](const Room& room) { metrics.rooms_in_play += room.membership().in_play() ? 1 : 0; });
  return metrics;
}

}  // namespace backstep
