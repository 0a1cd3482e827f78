#include "server/runtime/supervisor/worker_pool.hpp"

#include <algorithm>
#include <csignal>

#include "server/platform/memory.hpp"
#include "server/platform/shared_memory.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Duration finishing_time = 2s;
/// A survey does not wait for a process that has got nowhere for this long.
constexpr Duration survey_patience = 250ms;
constexpr Duration thread_patience = 2s;
/// For a process that has been stopped, or waits for a disk. That is no game's fault.
constexpr Duration outside_patience = 5s;

/// So that one worker's flood of reports keeps no other from being heard or watched.
constexpr std::size_t max_reports_at_once = 1024;

constexpr std::uint64_t looks_per_memory_check = 3;
/// What workers may hold beyond the limit for rooms: the games' data and caches, and their own.
constexpr std::size_t least_memory_margin = 256 << 20;
constexpr std::size_t memory_for_each_worker = 8 << 20;

}  // namespace

void WorkerHandle::kill(Fault::Cause cause) {
  if (killed_for) return;
  killed_for = cause;
  running->kill();
}

WorkerPool::WorkerPool(Config config, const BuildCatalog& builds, SharedPort& port,
                       Journal& journal)
    : config_(std::move(config)),
      builds_(&builds),
      port_(&port),
      slots_(journal, config_.check_storage),
      memory_allowed_(memory_allowed()) {}

// Starting

Expected<WorkerHandle*> WorkerPool::start(const BuildRef& build, WorkerRole role) {
  if (is_finishing_) return Error{ErrorCode::closed, "the server has stopped"};
  const Expected<std::uint32_t> number = slots_.take();
  const auto refusal = [&](const Error& error) {
    if (number) slots_.put_back(*number);
    return Error{ErrorCode::room_full, error.message};
  };
  Expected<Descriptor> socket = number ? port_->socket(*number) : number.error();
  Expected<std::unique_ptr<MappedFile>> memory =
      socket ? create_shared_memory(sizeof(Vitals)) : socket.error();
  if (!memory) return refusal(memory.error());
  const std::shared_ptr<MappedFile> vitals = *std::move(memory);
  auto running = RunningWorker::start(builds_->launch(), build->name,
                                      {*std::move(socket), slots_.ring(*number), vitals});
  if (!running) return refusal(running.error());

  Entry& worker = workers_.emplace_back(Entry{{build, role, *std::move(running)}, *number, vitals});
  worker.send(order::Setup{.source = build->current_source(),
                           .fingerprint = fingerprint(build->game->identity),
                           .rooms = config_.rooms,
                           .batch_window = config_.batch_window,
                           .address = port_->address(),
                           .number = *number,
                           .is_for_one_room = role == WorkerRole::alone,
                           .is_process = has_processes()});
  if (is_draining_) worker.send(order::Drain{});
  return &worker;
}

Expected<WorkerHandle*> WorkerPool::open_worker_for(const BuildRef& build) {
  WorkerHandle* emptiest = nullptr;
  std::size_t count = 0;
  for (Entry& worker : workers_) {
    if (worker.build != build || worker.role != WorkerRole::open || worker.is_dismissed()) continue;
    ++count;
    if (emptiest == nullptr || worker.rooms.size() < emptiest->rooms.size()) emptiest = &worker;
  }
  if (emptiest != nullptr && (emptiest->rooms.empty() || count >= config_.workers_per_build))
    return emptiest;
  Expected<WorkerHandle*> started = start(build, WorkerRole::open);
  return started || emptiest == nullptr ? started : emptiest;
}

// Hearing

void WorkerPool::add_awaited(std::vector<Awaited>& awaited) const {
  for (const Entry& worker : workers_) awaited.push_back(worker.running->pipe().awaited());
}

void WorkerPool::serve(std::span<const Awaited> awaited, Owner& owner) {
  // Any that are started meanwhile come after these.
  auto next = workers_.begin();
  for (const Awaited& pipe : awaited) {
    const auto worker = next++;
    if (pipe.revents != 0) hear(*worker, owner);
    const std::optional<ExitStatus> status =
        worker->is_abandoned ? ExitStatus{} : worker->running->exit_status();
    if (!status) continue;
    // What was in the pipe when it died is bounded, whoever else may have the other end.
    for (int round = 0; round < 1024 && !worker->running->pipe().is_closed(); ++round)
      hear(*worker, owner);
    // It leaves the list first, so that its rooms are not placed on it again.
    std::list<Entry> ended;
    ended.splice(ended.end(), workers_, worker);
    bury(*worker, *status, owner);
  }
}

void WorkerPool::hear(Entry& worker, Owner& owner) {
  MessagePipe& pipe = worker.running->pipe();
  pipe.flush();
  for (std::size_t heard = 0; heard < max_reports_at_once; ++heard) {
    const std::optional<Buffer> message = pipe.receive();
    if (pipe.is_damaged()) worker.kill(Fault::Cause::crashed);
    if (!message) return;
    std::optional<Report> report = decode_report(*message);
    if (!report) {
      worker.kill(Fault::Cause::crashed);
    } else if (const auto* const unloadable = std::get_if<report::Unloadable>(&*report)) {
      worker.unloadable = unloadable->error;
    } else {
      const bool answers_survey = std::holds_alternative<report::Surveyed>(*report);
      owner.on_report(worker, *std::move(report));
      if (answers_survey && !worker.surveys.empty()) worker.surveys.pop_front();
    }
  }
}

// Watching

void WorkerPool::watch(Instant now, Owner& owner) {
  for (Entry& worker : workers_) watch(worker, now, owner);
  if (++looks_ % looks_per_memory_check == 0 && has_processes()) watch_memory();
}

void WorkerPool::watch(Entry& worker, Instant now, Owner& owner) {
  const Watchdog::Finding finding =
      worker.watchdog.look(vitals_in(*worker.vitals), worker.rooms.size() > 1);
  using enum Watchdog::Finding::Kind;
  if (finding.kind == slow) owner.on_slow(worker, finding.room);
  const bool is_needed = !worker.rooms.empty() ||
                         (worker.role == WorkerRole::open && builds_->is_active(worker.build));
  if (!is_needed) dismiss(worker, now);
  if (!has_processes()) {
    worker.is_abandoned = is_finishing_ && now >= worker.finish_by;
    return;
  }

  if ((finding.kind == hung || finding.kind == silent) && !worker.killed_for) {
    if (!worker.running->process()->is_held_up()) {
      if (finding.kind == hung) worker.hung_thread = finding.thread;
      worker.kill(Fault::Cause::hung);
    } else if (worker.watchdog.stall() >= outside_patience) {
      worker.kill(Fault::Cause::killed);
    }
  }
  // The supervisor no longer sees what is written to a ring that it has had to detach.
  if (now >= worker.finish_by || slots_.ring(worker.number)->file().is_detached())
    worker.kill(Fault::Cause::killed);
  if (worker.watchdog.stall() >= survey_patience) std::ranges::fill(worker.surveys, nullptr);
}

void WorkerPool::watch_memory() {
  std::size_t total = 0;
  Entry* greediest = nullptr;
  const auto excess = [](const Entry& worker) {
    return worker.memory - std::min(worker.memory, worker.reserved_memory);
  };
  for (Entry& worker : workers_) {
    if (worker.killed_for) return;  // That is about to free some.
    worker.memory = worker.running->process()->private_memory();
    total += worker.memory;
    if (greediest == nullptr || excess(worker) > excess(*greediest)) greediest = &worker;
  }
  const std::size_t limit = config_.memory_limit;
  const std::size_t margin =
      std::max(limit / 4, least_memory_margin) + workers_.size() * memory_for_each_worker;
  // The kernel may kill a whole container, so this comes first even where there is little margin.
  const std::size_t spare = std::max(memory_allowed_ / 8 * 7, limit) - limit;
  if (total - std::min(total, limit) > (spare > 0 ? std::min(margin, spare) : margin))
    greediest->kill(Fault::Cause::out_of_memory);
  // It may still be the kernel that kills one.
  const bool is_short = total > limit / 4 * 3 && excess(*greediest) > least_memory_margin / 4;
  greediest_ = is_short ? greediest : nullptr;
}

// Ending

void WorkerPool::dismiss(Entry& worker, Instant now) {
  if (worker.is_dismissed()) return;
  worker.finish_by = now + finishing_time;
  worker.send(order::Finish{});
}

void WorkerPool::drain() {
  is_draining_ = true;
  for (const Entry& worker : workers_) worker.send(order::Drain{});
}

void WorkerPool::finish(Instant now) {
  is_finishing_ = true;
  for (Entry& worker : workers_) dismiss(worker, now);
}

Fault::Cause WorkerPool::cause_of(const Entry& worker, ExitStatus status) const {
  using enum Fault::Cause;
  if (worker.killed_for && status.signal == SIGKILL) return *worker.killed_for;
  if (status.was_killed())
    return status.signal == SIGKILL && &worker == greediest_ ? out_of_memory : killed;
  // Outside the game's code, that is the disk failing the ring.
  const bool is_in_call =
      std::ranges::any_of(vitals_in(*worker.vitals).threads, &CallNote::is_in_call);
  return status.signal == SIGBUS && !is_in_call ? killed : crashed;
}

WorkerLoss WorkerPool::loss_of(Entry& worker, ExitStatus status) {
  WorkerLoss loss{{cause_of(worker, status), status.text()}, {}, worker.unloadable};
  if (worker.is_abandoned) return {{Fault::Cause::hung}};
  const Vitals& vitals = vitals_in(*worker.vitals);
  const RoomId busiest = worker.watchdog.busiest_room();
  for (std::size_t thread = 0; thread < vitals.threads.size(); ++thread) {
    const CallNote& note = vitals.threads[thread];
    if (loss.fault.cause == Fault::Cause::hung && thread != worker.hung_thread) continue;
    if (loss.fault.cause == Fault::Cause::out_of_memory && note.room != busiest) continue;
    if (note.is_in_call()) loss.suspects.emplace(note.room, vitals.last_call(thread));
  }
  if (loss.fault.cause == Fault::Cause::out_of_memory && busiest != RoomId{})
    loss.suspects.try_emplace(busiest);

  if (vitals.turns == 0 && !loss.unloadable)
    loss.unloadable = {ErrorCode::room_full,
                       "a worker could not start, and ended with " + status.text()};
  const RingFile& ring = *slots_.ring(worker.number);
  loss.lost_ticks = ring.buffer().has_gaps() || (has_processes() && ring.file().is_detached());
  return loss;
}

void WorkerPool::bury(Entry& worker, ExitStatus status, Owner& owner) {
  const WorkerLoss loss = loss_of(worker, status);
  past_metrics_ += vitals_in(*worker.vitals).metrics();
  const bool disk_failed = slots_.ring(worker.number)->file().is_detached() ||
                           (status.signal == SIGBUS && loss.fault.cause == Fault::Cause::killed);
  if (!worker.is_abandoned) slots_.release(worker.number, disk_failed);
  if (greediest_ == &worker) greediest_ = nullptr;
  const bool was_expected = worker.is_dismissed() && status.signal == 0 && status.code == 0;
  if (was_expected && worker.rooms.empty()) return;
  ++workers_lost_;
  owner.on_lost(worker, loss);
}

// Asking

void WorkerPool::survey(bool lists_rooms, std::function<void()> done) {
  const std::shared_ptr<void> survey(nullptr,
                                     [done = std::move(done)](void* /*nothing*/) { done(); });
  for (Entry& worker : workers_) {
    if (has_processes() && worker.watchdog.stall() >= survey_patience) continue;
    worker.surveys.push_back(survey);
    worker.send(order::Survey{lists_rooms});
  }
}

bool WorkerPool::has_stuck_thread() const {
  return !has_processes() && std::ranges::any_of(workers_, [](const Entry& worker) {
    return worker.watchdog.stall() >= thread_patience;
  });
}

void WorkerPool::add_metrics(SupervisorMetrics& metrics) const {
  metrics.workers += past_metrics_;
  metrics.workers_lost = workers_lost_;
  metrics.running_workers = workers_.size();
  metrics.memory_limit = config_.memory_limit;
  for (const Entry& worker : workers_) {
    const Vitals& vitals = vitals_in(*worker.vitals);
    metrics.workers += vitals.metrics();
    metrics.rooms_in_play += std::min<std::size_t>(vitals.rooms_in_play, worker.rooms.size());
  }
}

}  // namespace backstep
