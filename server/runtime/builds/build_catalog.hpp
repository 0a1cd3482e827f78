#pragma once

#include <mutex>

#include "server/runtime/builds/build.hpp"
#include "server/runtime/builds/build_copies.hpp"
#include "server/runtime/worker/running_worker.hpp"
#include "server/telemetry/log.hpp"

namespace backstep {

/// Which games a server hosts, and how it runs them.
struct Hosting {
  WorkerLaunch launch;
  std::string game;          ///< One game, as its FindGame knows it...
  std::string games_folder;  ///< ...or else a build in each subfolder of this.
};

/// Leaves those builds that have the fingerprint, with any of that revision first.
void keep_candidates(std::vector<BuildRef>& builds, std::uint64_t fingerprint,
                     const std::string& revision);

/// The builds that a server hosts. New rooms get the active ones. One that has been retired lives
/// on for as long as a room holds it. Any thread may use it.
class BuildCatalog {
 public:
  struct Problem {
    std::string name;
    Error error;
  };

  struct Listing {
    std::vector<BuildRef> active;  ///< In order of their names.
    std::vector<BuildRef> retired;
    std::vector<Problem> problems;  ///< The folders that the last reload could not load.
  };

  /// It refuses a build that does not suit `options`. The references must outlive it.
  BuildCatalog(Hosting hosting, const ServerOptions& options, const DataFolder& folder,
               EventLog& log);

  /// Loads the builds that are new or have changed, and retires those that have gone. One that no
  /// longer loads stays as it was, even across a restart. The first call fails if there are builds,
  /// and none loads.
  Expected<> reload();
  /// Makes any reload give up, now or later, and keeps the copies that there are.
  void cancel() { is_cancelled_ = true; }
  /// Deletes the copies of builds that are not held.
  void remove_unused_copies();

  [[nodiscard]] const WorkerLaunch& launch() const { return hosting_.launch; }
  [[nodiscard]] bool has_folder() const { return !hosting_.games_folder.empty(); }
  [[nodiscard]] Listing list() const;
  [[nodiscard]] bool is_active(const BuildRef& build) const;

  /// An empty name is good if all builds are of one game, and means the newest.
  [[nodiscard]] Expected<BuildRef> find(const std::string& name) const;
  /// The newest that matches. Otherwise the nearest, which can tell the client what differs.
  [[nodiscard]] Expected<BuildRef> find(GameTag client) const;
  /// Those that a match from an earlier run might go on with, likeliest first. It may load a copy.
  std::vector<BuildRef> candidates_for(const GameIdentity& game, const std::string& revision);
  /// Whether the build can go on from a saved game.
  [[nodiscard]] Expected<> try_saved_game(const Build& build, Buffer saved_game) const;

 private:
  Expected<> load_game();
  Expected<> load_folders();
  Expected<BuildRef> load_folder(const Path& folder, const BuildRef& before);
  /// Both are null if there is none that loads.
  BuildRef load_copy(const std::string& revision, const std::string& options);
  BuildRef load_last_good_copy(const std::string& name);
  [[nodiscard]] Expected<Build> probe(Build build, const std::string& options) const;
  void activate(std::vector<BuildRef> builds, std::vector<Problem> problems);
  void log(std::string_view event, const Build& build);

  Hosting hosting_;
  const ServerOptions* options_;
  BuildCopies copies_;
  EventLog* log_;
  std::atomic<bool> is_cancelled_ = false;
  std::mutex loading_mutex_;
  bool has_loaded_ = false;
  std::set<std::string> unloadable_;  ///< Revisions whose copies have been tried.

  mutable std::mutex mutex_;
  std::vector<BuildRef> active_;
  std::vector<std::weak_ptr<const Build>> retired_;
  std::vector<Problem> problems_;
};

}  // namespace backstep
