#include "tools/harness/process.hpp"

#include <csignal>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace backstep::testing {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds poll_interval{5};

std::filesystem::path build_folder() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "backstep-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string built_program(const std::string& name) { return build_folder() / "bin" / name; }
std::string built_module(const std::string& name) {
  return build_folder() / "lib" / (name + ".so");
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Process::Process(std::vector<std::string> command, std::vector<std::string> environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  const std::string output = scratch_ / "output";
  const std::string errors = scratch_ / "errors";
  id_ = fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id_ > 0) return;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(creat(output.c_str(), 0600), STDOUT_FILENO);
  dup2(creat(errors.c_str(), 0600), STDERR_FILENO);
  execvpe(arguments[0], arguments.data(), variables.data());
  _exit(127);
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

void Process::signal(int number) const {
  if (!exit_code_) kill(id_, number);
}

std::optional<int> Process::wait(std::chrono::milliseconds limit) {
  const Clock::time_point deadline = Clock::now() + limit;
  while (!exit_code_) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) == id_) {
      exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(poll_interval);
    }
  }
  return exit_code_;
}

std::vector<std::string> Process::lines(const std::string& text) const {
  std::vector<std::string> found;
  std::istringstream stream(output());
  for (std::string line; std::getline(stream, line) && !stream.eof();) {
    if (line.find(text) != std::string::npos) found.push_back(line);
  }
  return found;
}

std::optional<std::string> Process::await_line(const std::string& text, std::size_t count) {
  const Clock::time_point deadline = Clock::now() + patience;
  for (bool last_look = false;; last_look = wait(poll_interval) || Clock::now() >= deadline) {
    if (const std::vector<std::string> found = lines(text); found.size() >= count)
      return found[count - 1];
    if (last_look) return std::nullopt;
  }
}

}  // namespace backstep::testing
