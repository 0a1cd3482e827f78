#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace backstep::testing {

/// Generous, as the machine may be busy: only a test that fails waits this long.
inline constexpr std::chrono::seconds patience{90};

/// A new, empty folder that is removed with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// The path of one of the build's programs, or of its loadable modules.
std::string built_program(const std::string& name);
std::string built_module(const std::string& name);

std::string read_file(const std::filesystem::path& path);

/// A child process, which is killed if it outlives this object or the test.
class Process {
 public:
  /// `command[0]` is a path, or a name on PATH. `environment` adds "NAME=value" entries.
  explicit Process(std::vector<std::string> command, std::vector<std::string> environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  [[nodiscard]] int id() const { return id_; }
  void signal(int number) const;

  /// Its exit code, or 128 plus the signal that ended it; nothing if it is still running.
  std::optional<int> wait(std::chrono::milliseconds limit = patience);

  /// What it has written so far.
  [[nodiscard]] std::string output() const { return read_file(scratch_ / "output"); }
  [[nodiscard]] std::string errors() const { return read_file(scratch_ / "errors"); }
  /// The whole lines of its output that contain `text`.
  [[nodiscard]] std::vector<std::string> lines(const std::string& text = "") const;

  /// Waits for the `count`th line of output that contains `text`. Nothing if it never comes.
  std::optional<std::string> await_line(const std::string& text, std::size_t count = 1);

 private:
  ScratchFolder scratch_;
  int id_ = -1;
  std::optional<int> exit_code_;
};

}  // namespace backstep::testing
