#include "tools/cli/fresh_process.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <fstream>
#include <iterator>
#include <system_error>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "examples/catalog.hpp"

namespace backstep::cli {
namespace {

namespace fs = std::filesystem;

/// A step that waits for a thread of the process that it was forked from would wait for ever.
constexpr unsigned tick_patience_seconds = 60;

/// More would only wait for the one process that forks them.
constexpr unsigned most_ticks_at_once = 8;

/// A forked process, which is killed unless it has been waited for.
class Child {
 public:
  explicit Child(const std::function<bool()>& work) : id_(fork()), fork_error_(errno) {
    if (id_ == 0) _exit(work() ? 0 : 1);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (id_ > 0 && kill(id_, SIGKILL) == 0) waitpid(id_, nullptr, 0);
  }

  /// What went wrong with its work: empty if that succeeded.
  Expected<std::string> wait() {
    const pid_t id = std::exchange(id_, -1);
    int status = 0;
    if (id < 0 || waitpid(id, &status, 0) != id) {
      const std::string reason = std::generic_category().message(id < 0 ? fork_error_ : errno);
      return Error{ErrorCode::io, "cannot run a process: " + reason};
    }
    if (WIFSIGNALED(status))
      return "the process died of signal " + std::to_string(WTERMSIG(status));
    if (WEXITSTATUS(status) == 0) return std::string();
    return "the process exited with code " + std::to_string(WEXITSTATUS(status));
  }

 private:
  pid_t id_;
  int fork_error_;
};

bool write_deviation(const fs::path& path, const Deviation& deviation) {
  std::ofstream file(path, std::ios::binary);
  file << deviation.tick.number << ':' << deviation.failure << '\0';
  std::ranges::copy(deviation.state, std::ostreambuf_iterator(file));
  return file.flush().good();
}

std::optional<Deviation> read_deviation(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  Deviation deviation;
  if (!(file >> deviation.tick.number)) return std::nullopt;
  std::getline(file.ignore(), deviation.failure, '\0');
  deviation.state.assign(std::istreambuf_iterator(file), {});
  return deviation;
}

/// One tick, being stepped in a process of its own.
class FreshTick {
 public:
  FreshTick(const ExperimentRunner& runner, const ExperimentRunner::Sample& sample,
            const std::string& file_stem)
      : tick_(sample.tick), out_(file_stem + std::to_string(tick_.number)), child_([&] {
          alarm(tick_patience_seconds);
          const std::optional<Deviation> deviation = runner.step_alone(sample);
          return !deviation || write_deviation(out_, *deviation);
        }) {}

  Outcome wait() {
    const Expected<std::string> trouble = child_.wait();
    if (!trouble) return trouble.error();
    if (trouble->empty()) return read_deviation(out_);
    return std::optional(Deviation{.tick = tick_, .failure = *trouble});
  }

 private:
  Tick tick_;
  std::string out_;
  Child child_;
};

/// Several ticks run at once, but are judged in order, so the first to deviate is the one found.
Outcome step_each_afresh(ExperimentRunner& runner, const FreshProcessFlags& flags) {
  const unsigned at_once = std::clamp(std::thread::hardware_concurrency(), 1U, most_ticks_at_once);
  std::deque<FreshTick> running;
  const auto wait_until_fewer_than = [&](std::size_t count) -> Outcome {
    for (; running.size() >= count; running.pop_front()) {
      if (Outcome outcome = running.front().wait(); !outcome || *outcome) return outcome;
    }
    return std::optional<Deviation>();
  };
  const Outcome outcome =
      runner.each_sample(Tick{flags.last_tick}, [&](const ExperimentRunner::Sample& sample) {
        running.emplace_back(runner, sample, flags.out);
        return wait_until_fewer_than(at_once);
      });
  return !outcome || *outcome ? outcome : wait_until_fewer_than(1);
}

}  // namespace

FreshProcesses fresh_processes(const GameFlags& game) {
  return [game](const fs::path& trace, Tick last, const fs::path& scratch) -> Outcome {
    const fs::path out = scratch / "deviation";
    const std::string last_tick = std::to_string(last.number);
    const Expected<std::string> trouble =
        Child([&] {
          // Otherwise every tick's process would look up the same library functions again.
          setenv("LD_BIND_NOW", "1", 1);  // NOLINT(concurrency-mt-unsafe): a fork has one thread.
          return execl("/proc/self/exe", "backstep", fresh_process_command, "--", game.game.c_str(),
                       game.game_data.c_str(), trace.c_str(), last_tick.c_str(), out.c_str(),
                       nullptr) == 0;
        }).wait();
    if (!trouble) return trouble.error();
    if (trouble->empty()) return read_deviation(out);
    return Error{ErrorCode::io, "cannot check in a fresh process: " + *trouble};
  };
}

Expected<> run_fresh_process(const FreshProcessFlags& flags) {
  const Expected<BackstepGame> game = find_game(flags.game.game);
  if (!game) return game.error();
  Expected<ExperimentRunner> runner =
      ExperimentRunner::open(*game, flags.game.game_data, flags.trace);
  if (!runner) return runner.error();

  const Outcome outcome = step_each_afresh(*runner, flags);
  if (!outcome) return outcome.error();
  if (!*outcome || write_deviation(flags.out, **outcome)) return {};
  return Error{ErrorCode::io, "cannot write '" + flags.out + "'"};
}

}  // namespace backstep::cli
