#pragma once

#include "server/runtime/supervisor/supervisor.hpp"

namespace backstep {

/// A server's builds at one moment.
struct BuildReport {
  struct Entry {
    std::string name;
    GameRef game;
    std::size_t rooms = 0;
  };

  std::vector<Entry> active;
  std::vector<Entry> retired;  ///< Those that still have rooms.
  std::vector<BuildCatalog::Problem> problems;
};

/// What a backend asks of a server's builds. Any thread may use it.
class BuildService {
 public:
  using Reloaded = std::function<void(Expected<BuildReport>)>;

  /// Both must outlive it.
  BuildService(BuildCatalog& builds, Supervisor& supervisor)
      : builds_(&builds), supervisor_(&supervisor) {}

  [[nodiscard]] bool has_active() const { return !builds_->list().active.empty(); }
  Expected<BuildReport> report();
  /// Returns at once, and calls `done` on any thread.
  void reload(const Reloaded& done);
  /// Cuts the reloads that are under way short, and waits for them.
  void stop();

 private:
  BuildCatalog* builds_;
  Supervisor* supervisor_;
  JobThread thread_{"backstep-builds", 16};
};

}  // namespace backstep
