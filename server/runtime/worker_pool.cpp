#include "server/runtime/worker_pool.hpp"

#include <backstep/math/fnv.hpp>

#include "server/platform/clock.hpp"

namespace backstep {
namespace {

/// A room has few jobs out at once, so this is hardly reached; if it is, the worker does the job.
constexpr std::size_t max_jobs = 1 << 16;

/// So that one room's slow data does not keep other rooms from opening.
constexpr std::size_t loader_threads = 4;

/// How long a game that is stuck in loading its data keeps the server from stopping.
constexpr Duration loader_patience = std::chrono::seconds{2};

Executor executor_for(JobThread& thread, std::optional<std::string> strand = {}) {
  return [&thread, strand = std::move(strand)](std::function<void()> job) {
    const auto shared = std::make_shared<std::function<void()>>(std::move(job));
    if (!thread.post([shared] { (*shared)(); }, strand)) (*shared)();
  };
}

}  // namespace

WorkerPool::WorkerPool()
    : loader_("backstep-load", max_jobs, loader_threads), finder_("backstep-find", max_jobs) {}

void WorkerPool::add(Worker::Config config, BatchSocket socket) {
  config.host.worker = static_cast<std::uint8_t>(workers_.size());
  config.host.loading = [this](const std::string& options) {
    return executor_for(loader_, options);
  };
  config.host.finding = executor_for(finder_);
  config.host.compressing = executor_for(compressors_.emplace_back("backstep-pack", max_jobs));
  config.owner_of = [this](const std::string& room) -> Worker& { return owner_of(room); };
  workers_.push_back(std::make_unique<Worker>(std::move(config), std::move(socket)));
}

void WorkerPool::start() {
  for (const auto& worker : workers_) worker->start();
}

void WorkerPool::drain() {
  draining_ = true;
  for (const auto& worker : workers_) worker->drain();
}

void WorkerPool::suspend() {
  // A worker that is stuck does so when it stops.
  static_cast<void>(ask_each<bool>([](Worker& self) {
    self.host().suspend(steady_now());
    return true;
  }));
}

void WorkerPool::stop() {
  for (const auto& worker : workers_) worker->stop();
  loader_.finish(steady_now() + loader_patience);
  finder_.finish();
  for (JobThread& compressor : compressors_) compressor.finish();
}

Worker& WorkerPool::owner_of(const std::string& room) {
  return *workers_[Fnv64{}.add(room).value() % workers_.size()];
}

Expected<ServerStatus> WorkerPool::status() {
  const Expected<std::vector<WorkerMetrics>> workers = metrics();
  if (!workers) return workers.error();
  ServerStatus status{.draining = draining_};
  for (const WorkerMetrics& worker : *workers) {
    status.rooms += worker.rooms;
    status.rooms_in_play += worker.rooms_in_play;
    status.connections += worker.connections;
  }
  return status;
}

}  // namespace backstep
