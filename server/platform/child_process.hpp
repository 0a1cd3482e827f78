#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/posix/descriptor.hpp"

namespace backstep {

/// How a process ended.
struct ExitStatus {
  int signal = 0;  ///< Zero if it exited.
  int code = 0;

  /// "SIGSEGV", or "exit 3".
  [[nodiscard]] std::string text() const;
  /// Whether the signal is one that a program's own fault does not raise.
  [[nodiscard]] bool was_killed() const;
};

/// Another run of this program, which does not outlive the object.
class ChildProcess {
 public:
  /// What it is given has the numbers from this on, in order.
  static constexpr int first_descriptor = 3;

  /// It inherits the standard streams and the environment, less the variables that begin with
  /// one of `hidden_prefixes`.
  static Expected<ChildProcess> start(std::vector<std::string> arguments,
                                      std::span<const int> descriptors,
                                      std::span<const std::string_view> hidden_prefixes);

  ChildProcess(ChildProcess&& other) noexcept
      : id_(std::exchange(other.id_, 0)), status_(other.status_) {}
  ~ChildProcess();

  [[nodiscard]] int id() const { return id_; }
  /// With SIGKILL. It does not wait.
  void kill();
  /// Nothing while it runs.
  std::optional<ExitStatus> poll();
  /// Waits for it to end.
  ExitStatus wait();
  /// Whether its main thread has been stopped, as by a debugger, or waits for a disk.
  [[nodiscard]] bool is_held_up() const;
  /// How much memory it holds that no file backs.
  [[nodiscard]] std::size_t private_memory() const;

 private:
  explicit ChildProcess(int id) : id_(id) {}
  std::optional<ExitStatus> reap(int flags);

  int id_;
  std::optional<ExitStatus> status_;
};

/// For the child, before it starts a thread: it dies with the thread that started it, is the first
/// to go when the machine is out of memory, and passes what it was given on to no child of its own.
/// Returns how many descriptors those are.
int become_child_process();

/// Writing a core file takes long, and the process's parent hears of its end only afterwards.
void forgo_core_file();

/// Lets the process open as many files as the system would allow.
void raise_descriptor_limit();

}  // namespace backstep
