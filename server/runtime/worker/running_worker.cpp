#include "server/runtime/worker/running_worker.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// The server's own options stay with it: one names its key, and others may hold passwords.
constexpr std::array<std::string_view, 2> hidden_variables{"BACKSTEP_", "AWS_"};

}  // namespace

Expected<std::unique_ptr<RunningWorker>> RunningWorker::start(const WorkerLaunch& launch,
                                                              const std::string& label,
                                                              WorkerResources resources) try {
  Expected<std::pair<Descriptor, Descriptor>> ends = MessagePipe::make_ends();
  if (!ends) return ends.error();
  std::unique_ptr<RunningWorker> worker(new RunningWorker(std::move(ends->first)));
  if (launch.as_process) {
    Expected<ChildProcess> process =
        ChildProcess::start({"backstep-server", std::string(worker_argument), label},
                            descriptors_for(ends->second, resources), hidden_variables);
    if (!process) return process.error();
    worker->process_.emplace(*std::move(process));
    return worker;
  }
  worker->thread_ = std::thread([end = std::move(ends->second), resources = std::move(resources),
                                 find_game = launch.find_game]() mutable {
    MessagePipe pipe(std::move(end));
    run_worker(pipe, std::move(resources), find_game);
  });
  return worker;
} catch (const std::system_error& error) {
  return Error{ErrorCode::io, std::string("could not start a thread: ") + error.what()};
}

RunningWorker::~RunningWorker() {
  if (!thread_.joinable()) return;
  if (pipe_.is_closed()) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void RunningWorker::kill() {
  if (!process_) return;
  process_->kill();
  is_killed_ = true;
}

std::optional<ExitStatus> RunningWorker::exit_status() {
  if (!pipe_.is_closed()) return is_killed_ ? process_->poll() : std::nullopt;
  if (!process_) return ExitStatus{};
  // The game may only have closed the pipe. A process that is dying already keeps its own status.
  process_->kill();
  return process_->wait();
}

Expected<GameDescription> probe_game(const WorkerLaunch& launch, const order::Probe& probe,
                                     const std::atomic<bool>& is_cancelled) {
  const Expected<std::unique_ptr<RunningWorker>> started =
      RunningWorker::start(launch, "probe", {});
  if (!started) return started.error();
  RunningWorker& worker = **started;
  worker.send(probe);
  std::optional<Report> answer;
  // A thread is waited for to its end, so that it is joined.
  for (const Instant deadline = steady_now() + 1min;
       !worker.pipe().is_closed() && !(answer && launch.as_process);) {
    if (is_cancelled) return Error{ErrorCode::closed, "the server is shutting down"};
    if (steady_now() >= deadline)
      return Error{ErrorCode::timed_out, "the game took over a minute to load"};
    if (const auto message = worker.pipe().await_message(steady_now() + 100ms))
      answer = decode_report(*message);
  }
  if (!answer) {
    return Error{ErrorCode::game_failed, "the game crashed while it was being loaded, with " +
                                             worker.exit_status().value_or(ExitStatus{}).text()};
  }
  if (auto* const described = std::get_if<report::Described>(&*answer))
    return std::move(described->game);
  const auto* const unloadable = std::get_if<report::Unloadable>(&*answer);
  return unloadable != nullptr
             ? unloadable->error
             : Error{ErrorCode::game_failed, "the game has gone wild while it was being loaded"};
}

}  // namespace backstep
