#include "server/runtime/supervisor/worker_pool.hpp"

#include <algorithm>
#include <csignal>

#include "room/host/listener.hpp"
#include "server/platform/shared_memory.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

constexpr Duration finishing_time = 2s;
/// A survey does not wait for a process that has got nowhere for this long.
constexpr Duration survey_patience = 250ms;
constexpr Duration thread_patience = 2s;

/// So that one worker's flood of reports keeps no other from being heard or watched.
constexpr std::size_t max_reports_at_once = 1024;

constexpr std::uint64_t looks_per_memory_check = 3;
/// What workers may hold beyond the limit for rooms: the games' data and caches, and their own.
constexpr std::size_t least_memory_margin = 256 << 20;
constexpr std::size_t memory_for_each_worker = 8 << 20;

}  // namespace

WorkerPool::WorkerPool(Config config, const BuildCatalog& builds, SharedPort& port,
                       Journal& journal)
    : config_(std::move(config)),
      builds_(&builds),
      port_(&port),
      journal_(&journal),
      slots_{{.is_taken = true}} {
  static_assert(Listener::worker == 0);
}

// Starting

Expected<std::uint32_t> WorkerPool::free_slot() {
  const auto number = static_cast<std::uint32_t>(std::ranges::find(slots_, false, &Slot::is_taken) -
                                                 slots_.begin());
  if (number >= worker_numbers) {
    return Error{ErrorCode::room_full, "the server has reached its limit of " +
                                           std::to_string(worker_numbers - 1) + " workers"};
  }
  Slot& slot = number < slots_.size() ? slots_[number] : slots_.emplace_back();
  if (slot.ring) return number;
  // A disk that is stuck would hold up the supervisor, and one that is full needs its space.
  Expected<std::shared_ptr<RingFile>> ring =
      journal_->add_ring(!slot.avoids_disk && config_.check_storage());
  if (!ring) return ring.error();
  slot.ring = *std::move(ring);
  return number;
}

Expected<WorkerHandle*> WorkerPool::start(const BuildRef& build, WorkerRole role) {
  if (is_finishing_) return Error{ErrorCode::closed, "the server has stopped"};
  const auto refusal = [](const Error& error) {
    return Error{ErrorCode::room_full, error.message};
  };
  const Expected<std::uint32_t> number = free_slot();
  Expected<Descriptor> socket = number ? port_->socket(*number) : number.error();
  Expected<std::unique_ptr<MappedFile>> memory =
      socket ? create_shared_memory(sizeof(Vitals)) : socket.error();
  if (!memory) return refusal(memory.error());
  const std::shared_ptr<MappedFile> vitals = *std::move(memory);
  auto running = RunningWorker::start(builds_->launch(), build->name,
                                      {*std::move(socket), slots_[*number].ring, vitals});
  if (!running) return refusal(running.error());

  slots_[*number].is_taken = true;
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
    if (worker.build != build || worker.role != WorkerRole::open || worker.finish_by != never)
      continue;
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
    if (!message) return;
    std::optional<Report> report = decode_report(*message);
    if (!report) {
      kill(worker, Fault::Cause::crashed);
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

void WorkerPool::watch(Instant now) {
  for (Entry& worker : workers_) watch(worker, now);
  if (++looks_ % looks_per_memory_check == 0 && has_processes()) watch_memory();
}

void WorkerPool::watch(Entry& worker, Instant now) {
  const Watchdog::Finding finding =
      worker.watchdog.look(vitals_in(*worker.vitals), worker.rooms.size() > 1);
  using enum Watchdog::Finding::Kind;
  if (finding.kind == slow) worker.send(order::Evict{finding.room});
  const bool is_needed = !worker.rooms.empty() ||
                         (worker.role == WorkerRole::open && builds_->is_active(worker.build));
  if (!is_needed) dismiss(worker, now);
  if (!has_processes()) {
    worker.is_abandoned = is_finishing_ && now >= worker.finish_by;
    return;
  }

  if (finding.kind == hung && !worker.killed_for) {
    worker.hung_thread = finding.thread;
    kill(worker, Fault::Cause::hung);
  }
  // The supervisor no longer sees what is written to a ring that it has had to detach.
  if (finding.kind == silent || now >= worker.finish_by ||
      slots_[worker.number].ring->file().is_detached()) {
    kill(worker, Fault::Cause::killed);
  }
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
  if (total - std::min(total, limit) > margin) kill(*greediest, Fault::Cause::out_of_memory);
  // Where there is less than that margin, the kernel kills one first.
  const bool is_short = total > limit / 4 * 3 && excess(*greediest) > least_memory_margin / 4;
  greediest_ = is_short ? greediest : nullptr;
}

void WorkerPool::kill(Entry& worker, Fault::Cause cause) {
  if (worker.killed_for) return;
  worker.killed_for = cause;
  worker.running->kill();
}

// Ending

void WorkerPool::dismiss(Entry& worker, Instant now) {
  if (worker.finish_by != never) return;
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

  Slot& slot = slots_[worker.number];
  loss.lost_ticks =
      slot.ring->buffer().has_gaps() || (has_processes() && slot.ring->file().is_detached());
  slot.avoids_disk = status.signal == SIGBUS || slot.ring->file().is_detached();
  if (loss.lost_ticks || slot.avoids_disk) slot.ring.reset();
  return loss;
}

void WorkerPool::bury(Entry& worker, ExitStatus status, Owner& owner) {
  const WorkerLoss loss = loss_of(worker, status);
  past_metrics_ += vitals_in(*worker.vitals).metrics();
  slots_[worker.number].is_taken = worker.is_abandoned;
  if (greediest_ == &worker) greediest_ = nullptr;
  const bool was_expected = worker.finish_by != never && status.signal == 0 && status.code == 0;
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
