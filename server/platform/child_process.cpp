#include "server/platform/child_process.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace backstep {

std::string ExitStatus::text() const {
  if (signal == 0) return "exit " + std::to_string(code);
  const char* const name = ::sigabbrev_np(signal);
  return name != nullptr ? "SIG" + std::string(name) : "signal " + std::to_string(signal);
}

bool ExitStatus::was_killed() const {
  constexpr std::array faults{0, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
  return std::ranges::count(faults, signal) == 0;
}

Expected<ChildProcess> ChildProcess::start(std::vector<std::string> arguments,
                                           std::span<const int> descriptors,
                                           std::span<const std::string_view> hidden_prefixes) {
  std::vector<char*> words;
  words.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) words.push_back(argument.data());
  words.push_back(nullptr);
  std::vector<char*> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto hides = [entry](std::string_view prefix) {
      return std::string_view(*entry).starts_with(prefix);
    };
    if (std::ranges::none_of(hidden_prefixes, hides)) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  // Each is first copied out of the way, or else putting one in its place could close the next.
  const int end = first_descriptor + static_cast<int>(descriptors.size());
  std::vector<Descriptor> copies;
  for (const int descriptor : descriptors) {
    if (!copies.emplace_back(::fcntl(descriptor, F_DUPFD_CLOEXEC, end)))
      return system_failure("start a process");
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int place = first_descriptor; const Descriptor& copy : copies) {
    ::posix_spawn_file_actions_adddup2(&actions, copy.get(), place++);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, end);
  pid_t id = 0;
  // This is the program that is running, even if its file has since been replaced.
  const int error =
      ::posix_spawn(&id, "/proc/self/exe", &actions, nullptr, words.data(), environment.data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error == 0) return ChildProcess(id);
  errno = error;
  return system_failure("start a process");
}

ChildProcess::~ChildProcess() {
  if (id_ == 0) return;
  kill();
  wait();
}

void ChildProcess::kill() {
  if (!status_) ::kill(id_, SIGKILL);
}

std::optional<ExitStatus> ChildProcess::poll() { return reap(WNOHANG); }

ExitStatus ChildProcess::wait() {
  while (!reap(0)) continue;
  return *status_;
}

std::optional<ExitStatus> ChildProcess::reap(int flags) {
  int status = 0;
  const pid_t ended = status_ ? 0 : ::waitpid(id_, &status, flags);
  if (ended == 0 || (ended < 0 && errno == EINTR)) return status_;
  status_ = WIFSIGNALED(status) ? ExitStatus{WTERMSIG(status)} : ExitStatus{0, WEXITSTATUS(status)};
  return status_;
}

bool ChildProcess::is_held_up() const {
  std::string stat;
  std::getline(std::ifstream("/proc/" + std::to_string(id_) + "/stat"), stat);
  const std::size_t state = stat.rfind(") ");
  return state != std::string::npos &&
         std::string_view("DTt").find(stat[state + 2]) != std::string_view::npos;
}

std::size_t ChildProcess::private_memory() const {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::size_t backed = 0;
  std::ifstream("/proc/" + std::to_string(id_) + "/statm") >> mapped >> resident >> backed;
  return (resident - std::min(resident, backed)) *
         static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
}

int become_child_process() {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  int given = 0;
  while (::fcntl(ChildProcess::first_descriptor + given, F_SETFD, FD_CLOEXEC) == 0) ++given;
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  return given;
}

void forgo_core_file() {
  // Where core files go to a program, the kernel ignores any limit but 1.
  const rlimit none{1, 1};
  ::setrlimit(RLIMIT_CORE, &none);
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace backstep
