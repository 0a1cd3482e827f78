#include "tools/cli/fresh_process.hpp"

#include <cstring>
#include <fstream>
#include <iterator>
#include <system_error>

#include <sys/wait.h>
#include <unistd.h>

#include "examples/catalog.hpp"

namespace backstep::cli {
namespace {

namespace fs = std::filesystem;

/// A step that waits for a thread of the process that it was forked from would wait for ever.
constexpr unsigned tick_patience_seconds = 60;

/// Runs `work` in a forked process, and returns what went wrong with that: empty if it succeeded.
Expected<std::string> in_child(const std::function<bool()>& work) {
  const pid_t child = fork();
  if (child == 0) _exit(work() ? 0 : 1);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) {
    return Error{ErrorCode::io, "cannot run a process: " + std::generic_category().message(errno)};
  }
  if (WIFSIGNALED(status)) return "the process died of signal " + std::to_string(WTERMSIG(status));
  if (WEXITSTATUS(status) == 0) return std::string();
  return "the process exited with code " + std::to_string(WEXITSTATUS(status));
}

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

}  // namespace

FreshProcesses fresh_processes(const GameFlags& game) {
  return [game](const fs::path& trace, Tick last, const fs::path& scratch) -> Outcome {
    const fs::path out = scratch / "deviation";
    const std::string last_tick = std::to_string(last.number);
    const Expected<std::string> trouble = in_child([&] {
      return execl("/proc/self/exe", "backstep", fresh_process_command, "--", game.game.c_str(),
                   game.game_data.c_str(), trace.c_str(), last_tick.c_str(), out.c_str(),
                   nullptr) == 0;
    });
    if (!trouble) return trouble.error();
    if (trouble->empty()) return read_deviation(out);
    return Error{ErrorCode::io, "cannot check in a fresh process: " + *trouble};
  };
}

Expected<> run_fresh_process(const FreshProcessFlags& flags) {
  const Expected<const BackstepGame*> game = find_game(flags.game.game);
  if (!game) return game.error();
  Expected<Lab> lab = Lab::open(**game, flags.game.game_data, flags.trace);
  if (!lab) return lab.error();

  const Outcome outcome =
      lab->each_sample(Tick{flags.last_tick}, [&](const Lab::Sample& sample) -> Outcome {
        const Expected<std::string> trouble = in_child([&] {
          alarm(tick_patience_seconds);
          const std::optional<Deviation> deviation = lab->step_alone(sample);
          return !deviation || write_deviation(flags.out, *deviation);
        });
        if (!trouble) return trouble.error();
        if (trouble->empty()) return read_deviation(flags.out);
        return std::optional(Deviation{.tick = sample.tick, .failure = *trouble});
      });
  if (!outcome) return outcome.error();
  if (!*outcome || write_deviation(flags.out, **outcome)) return {};
  return Error{ErrorCode::io, "cannot write '" + flags.out + "'"};
}

}  // namespace backstep::cli
