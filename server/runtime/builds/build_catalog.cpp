#include "server/runtime/builds/build_catalog.hpp"

#include <algorithm>

#include "sim/loader/build_folders.hpp"

namespace backstep {
namespace {

GameSource source_in(const Path& folder) { return {folder / build_module_name, folder}; }

/// Of equal versions, the last by name. Null if none fits.
BuildRef newest_of(const std::vector<BuildRef>& builds,
                   const std::function<bool(const GameIdentity&)>& fits) {
  BuildRef newest;
  for (const BuildRef& build : builds) {
    const GameIdentity& game = build->game->identity;
    if (fits(game) && (!newest || game.version >= newest->game->identity.version)) newest = build;
  }
  return newest;
}

BuildRef named(const std::vector<BuildRef>& builds, const std::string& name) {
  const auto found = std::ranges::find(builds, name, &Build::name);
  return found != builds.end() ? *found : nullptr;
}

std::string names_of(const std::vector<BuildRef>& builds) {
  std::string names;
  for (const BuildRef& build : builds) names += (names.empty() ? "" : ", ") + build->name;
  return names;
}

Error has_no_build() {
  return {ErrorCode::room_full, "the server has no build to open a room with"};
}

}  // namespace

void keep_candidates(std::vector<BuildRef>& builds, std::uint64_t fingerprint,
                     const std::string& revision) {
  std::erase_if(builds, [&](const BuildRef& build) {
    return backstep::fingerprint(build->game->identity) != fingerprint;
  });
  std::ranges::partition(builds,
                         [&](const BuildRef& build) { return build->revision == revision; });
}

GameSource Build::current_source() const {
  if (!spare_module) return source;
  const Expected<std::uint64_t> stamp = stamp_build(source.module);
  return stamp && *stamp == spare_module->stamp
             ? source
             : GameSource{spare_module->copy, source.data_folder};
}

BuildCatalog::BuildCatalog(Hosting hosting, const ServerOptions& options, const DataFolder& folder,
                           EventLog& log)
    : hosting_(std::move(hosting)), options_(&options), copies_(folder), log_(&log) {}

// Loading

Expected<> BuildCatalog::reload() {
  const std::scoped_lock lock(loading_mutex_);
  if (has_loaded_ && !has_folder()) return {};
  Expected<> loaded = has_folder() ? load_folders() : load_game();
  has_loaded_ = true;
  return loaded;
}

Expected<Build> BuildCatalog::probe(Build build, const std::string& options) const {
  Expected<GameDescription> game =
      probe_game(hosting_.launch, {build.source, options}, is_cancelled_);
  if (!game) return game.error();
  if (options_->min_players > game->identity.max_players) {
    return Error{ErrorCode::invalid_argument,
                 "--min-players must be from 1 to " + std::to_string(game->identity.max_players)};
  }
  build.game = std::make_shared<GameDescription>(*std::move(game));
  return build;
}

Expected<> BuildCatalog::load_game() {
  const Expected<std::uint64_t> stamp = stamp_build(hosting_.game);
  Expected<Build> build =
      probe({.source = {hosting_.game, options_->game_data}}, options_->match_options);
  if (!build) return build.error();
  build->name = build->game->identity.name;
  // An example has no file, and a thread finds the module that the process has loaded already.
  if (std::error_code error; stamp && hosting_.launch.as_process &&
                             std::filesystem::is_regular_file(hosting_.game, error)) {
    if (const Expected<Path> copy = copies_.keep(hosting_.game, "game", *stamp)) {
      build->revision = BuildCopies::revision_of("game", *stamp);
      build->spare_module = {*stamp, *copy / build_module_name};
    }
  }
  const std::scoped_lock lock(mutex_);
  active_ = {std::make_shared<Build>(*std::move(build))};
  return {};
}

Expected<> BuildCatalog::load_folders() {
  const Expected<std::vector<Path>> folders = list_build_folders(hosting_.games_folder);
  if (!folders) return folders.error();
  const std::vector<BuildRef> before = list().active;
  std::vector<BuildRef> builds;
  std::vector<Problem> problems;
  for (const Path& folder : *folders) {
    const std::string name = folder.filename();
    BuildRef older = named(before, name);
    const Expected<BuildRef> build = load_folder(folder, older);
    if (!build) problems.push_back({name, build.error()});
    if (!build && !has_loaded_) older = load_last_good_copy(name);
    if (build || older) builds.push_back(build ? *build : older);
  }
  if (!has_loaded_ && builds.empty() && !problems.empty()) {
    const auto& [name, error] = problems.front();
    return Error{error.code, "no build in --games can be loaded; '" + name + "': " + error.message};
  }
  if (folders->empty()) {
    log_->write(
        Severity::warning, "no_builds",
        {{"error",
          "--games takes a folder with a build in each subfolder, and this has no subfolder"}});
  }
  activate(std::move(builds), std::move(problems));
  return {};
}

Expected<BuildRef> BuildCatalog::load_folder(const Path& folder, const BuildRef& before) {
  if (std::error_code error; !std::filesystem::is_regular_file(folder / build_module_name, error)) {
    return Error{ErrorCode::not_found, folder.string() + " has no " + build_module_name};
  }
  const Expected<std::uint64_t> stamp = stamp_build(folder);
  if (!stamp) return stamp.error();
  const std::string name = folder.filename();
  const std::string revision = BuildCopies::revision_of(name, *stamp);
  if (before && before->revision == revision) return before;

  // New rooms read the data where it is edited. The module is never read there, since writing over
  // one that is loaded would change the code of the matches under way.
  const Expected<Path> copy = copies_.keep(folder, name, *stamp);
  if (!copy && copy.error().code == ErrorCode::refused) return copy.error();
  if (!copy)
    log_->write(Severity::warning, "build_not_copied",
                {{"build", name}, {"error", copy.error().message}});
  Expected<Build> build =
      probe({name, revision, nullptr, {source_in(copy ? *copy : folder).module, folder}},
            options_->match_options);
  if (!build) return build.error();
  if (copy) build->data_copy = *copy;
  return BuildRef(std::make_shared<Build>(*std::move(build)));
}

BuildRef BuildCatalog::load_copy(const std::string& revision, const std::string& options) {
  const std::optional<Path> copy =
      unloadable_.contains(revision) ? std::nullopt : copies_.find(revision);
  if (!copy) return nullptr;
  Expected<Build> build =
      probe({copy->parent_path().filename(), revision, nullptr, source_in(*copy)}, options);
  if (build) return std::make_shared<Build>(*std::move(build));
  if (options.empty()) unloadable_.insert(revision);
  return nullptr;
}

BuildRef BuildCatalog::load_last_good_copy(const std::string& name) {
  for (const std::string& revision : copies_.revisions_of(name)) {
    if (BuildRef build = load_copy(revision, options_->match_options)) return build;
  }
  return nullptr;
}

void BuildCatalog::activate(std::vector<BuildRef> builds, std::vector<Problem> problems) {
  for (const auto& [name, error] : problems) {
    log_->write(Severity::error, "build_refused", {{"build", name}, {"error", error.message}});
  }
  const std::scoped_lock lock(mutex_);
  for (const BuildRef& build : active_) {
    if (std::ranges::count(builds, build) > 0) continue;
    log("build_retired", *build);
    retired_.push_back(build);
  }
  for (const BuildRef& build : builds) {
    if (std::ranges::count(active_, build) == 0) log("build_added", *build);
  }
  std::erase_if(retired_, [](const auto& build) { return build.expired(); });
  active_ = std::move(builds);
  problems_ = std::move(problems);
}

void BuildCatalog::log(std::string_view event, const Build& build) {
  const GameIdentity& game = build.game->identity;
  log_->write(Severity::info, event,
              {{"build", build.name},
               {"game", game.name},
               {"version", game.version},
               {"fingerprint", hash_text(fingerprint(game))}});
}

void BuildCatalog::remove_unused_copies() {
  const std::scoped_lock lock(loading_mutex_);
  if (is_cancelled_) return;
  const Listing listing = list();
  std::set<std::string> held;
  for (const BuildRef& build : listing.active) held.insert(build->revision);
  for (const BuildRef& build : listing.retired) held.insert(build->revision);
  copies_.remove_all_but(held);
}

Expected<> BuildCatalog::try_saved_game(const Build& build, Buffer saved_game) const {
  const Expected<GameDescription> tried =
      probe_game(hosting_.launch, {build.source, "", std::move(saved_game)}, is_cancelled_);
  return tried ? Expected<>{} : tried.error();
}

// Choosing

BuildCatalog::Listing BuildCatalog::list() const {
  const std::scoped_lock lock(mutex_);
  Listing listing{.active = active_, .problems = problems_};
  for (const std::weak_ptr<const Build>& retired : retired_) {
    if (BuildRef build = retired.lock()) listing.retired.push_back(std::move(build));
  }
  return listing;
}

bool BuildCatalog::is_active(const BuildRef& build) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(active_, build) > 0;
}

Expected<BuildRef> BuildCatalog::find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  if (active_.empty()) return has_no_build();
  if (!name.empty()) {
    if (BuildRef build = named(active_, name)) return build;
    const bool is_retired = std::ranges::any_of(retired_, [&name](const auto& retired) {
      const BuildRef build = retired.lock();
      return build && build->name == name;
    });
    std::string why = is_retired ? "that build is retired" : "the server has no build of that name";
    if (std::ranges::count(problems_, name, &Problem::name) > 0)
      why = "that build could not be loaded";
    return Error{ErrorCode::invalid_argument, why + "; new rooms can get " + names_of(active_)};
  }
  const std::string& first = active_.front()->game->identity.name;
  if (newest_of(active_, [&](const GameIdentity& game) { return game.name != first; })) {
    return Error{ErrorCode::invalid_argument,
                 "the server has several games, so say which `build`: " + names_of(active_)};
  }
  return newest_of(active_, [](const GameIdentity& /*game*/) { return true; });
}

Expected<BuildRef> BuildCatalog::find(GameTag client) const {
  const std::scoped_lock lock(mutex_);
  if (active_.empty()) return has_no_build();
  if (active_.size() == 1) return active_.front();
  BuildRef build = newest_of(active_, [&](const GameIdentity& game) {
    return tag_of(game).fingerprint == client.fingerprint;
  });
  if (!build)
    build = newest_of(active_,
                      [&](const GameIdentity& game) { return tag_of(game).name == client.name; });
  return build ? build : active_.front();
}

std::vector<BuildRef> BuildCatalog::candidates_for(const GameIdentity& game,
                                                   const std::string& revision) {
  const std::scoped_lock loading(loading_mutex_);
  Listing listing = list();
  std::vector<BuildRef> builds = std::move(listing.active);
  builds.insert(builds.end(), listing.retired.begin(), listing.retired.end());
  const bool is_loaded = std::ranges::count(builds, revision, &Build::revision) > 0;
  if (const BuildRef kept = has_folder() && !is_loaded ? load_copy(revision, "") : nullptr) {
    builds.push_back(kept);
    const std::scoped_lock lock(mutex_);
    retired_.push_back(kept);
  }
  keep_candidates(builds, fingerprint(game), revision);
  return builds;
}

}  // namespace backstep
