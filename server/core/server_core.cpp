#include "server/core/server_core.hpp"

#include <algorithm>

#include "server/platform/clock.hpp"
#include "server/platform/files.hpp"
#include "server/runtime/credentials.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Once nobody plays, rooms get this long to seal the last leaves and deliver the last ticks.
constexpr Duration closing_time = 500ms;
constexpr Duration poll_interval = 10ms;

constexpr std::size_t max_saved_game_size = MessagePipe::max_message_size / 2;

Expected<Descriptor> lock_folder(const DataFolder& folder) {
  Expected<Descriptor> lock = try_lock_file(folder.lock());
  if (!lock || *lock) return lock;
  return Error{ErrorCode::io, "the data folder " + folder.root().string() +
                                  " is locked by another server: give each its own --data-dir"};
}

Journal::Retention retention_of(const ServerOptions& options) {
  return {.replays = options.keep_replays, .results = options.keep_results};
}

}  // namespace

// Starting

Expected<std::unique_ptr<ServerCore>> ServerCore::start(Hosting hosting,
                                                        ServerOptions options) try {
  if (options.agones_port != 0 && options.advertise.empty()) {
    Expected<std::vector<std::string>> addresses = Agones::public_addresses(options.agones_port);
    if (!addresses) return addresses.error();
    options.advertise = *std::move(addresses);
  }
  Expected<Settings> settings = Settings::from(options);
  if (!settings) return settings.error();
  if (!options.result_url.empty()) {
    if (auto checked = ResultPoster::check_url(options.result_url); !checked)
      return checked.error();
  }
  std::optional<Bucket> bucket;
  if (!options.upload_url.empty()) {
    Expected<Bucket> found = Bucket::at(options.upload_url);
    if (!found) return found.error();
    bucket = *std::move(found);
  }
  Expected<SharedPort> port = SharedPort::open(settings->listen);
  if (!port) return port.error();
  Expected<DataFolder> folder =
      DataFolder::open(system_disk(), options.data_dir, bucket ? bucket->url() : "");
  if (!folder) return folder.error();
  Expected<Descriptor> lock = lock_folder(*folder);
  if (!lock) return lock.error();

  settings->listen = port->address();
  if (settings->advertised.empty()) settings->advertised = {settings->listen};
  auto core =
      std::make_unique<ServerCore>(std::move(hosting), std::move(options), *std::move(settings),
                                   *std::move(folder), *std::move(lock));
  if (auto opened = core->open(*std::move(port), std::move(bucket)); !opened) return opened.error();
  return core;
} catch (const std::system_error& error) {
  return Error{ErrorCode::io, std::string("could not start the server's threads: ") + error.what()};
}

ServerCore::ServerCore(Hosting hosting, ServerOptions options, Settings settings, DataFolder folder,
                       Descriptor lock)
    : options_(std::move(options)),
      settings_(std::move(settings)),
      folder_(std::move(folder)),
      lock_(std::move(lock)),
      log_(options_.log_format, options_.log),
      builds_(std::move(hosting), options_, folder_, log_),
      desyncs_(folder_, log_, options_.report_bytes) {}

ServerCore::~ServerCore() {
  stop([] { return true; });
  // If it never ran, the journal still has to end before the supervisor that it calls back.
  if (journal_thread_) journal_thread_->finish();
}

Expected<> ServerCore::open(SharedPort port, std::optional<Bucket> bucket) {
  if (auto loaded = builds_.reload(); !loaded) return loaded;
  Expected<Recovered> recovered = open_storage(std::move(bucket));
  if (!recovered) return recovered.error();
  Expected<Descriptor> socket = port.socket(Listener::worker);
  if (!socket) return socket.error();
  const std::size_t receive_buffer = port.receive_buffer_size();
  const Supervisor::Config config = configure_supervisor();
  supervisor_.emplace(config, Supervisor::Parts{builds_, folder_, *journal_, desyncs_, log_},
                      std::move(port), *std::move(socket));
  rooms_.emplace(options_, settings_, builds_, *supervisor_, *journal_);
  result_service_.emplace(results(), *supervisor_);
  build_service_.emplace(builds_, *supervisor_);
  if (auto bound = bind_http(); !bound) return bound;

  std::vector<std::function<void()>> first_jobs;
  const bool default_room_resumes = std::ranges::any_of(
      recovered->rooms,
      [](const RecoveredRoom& one) { return one.checkpoint.room.name == Listener::default_room; });
  if (!options_.saved_game.empty() && !default_room_resumes) {
    Expected<std::function<void()>> opening = plan_saved_game();
    if (!opening) return Error{opening.error().code, "--saved-game: " + opening.error().message};
    first_jobs.push_back(*std::move(opening));
  }
  for (RecoveredRoom& room : recovered->rooms) first_jobs.push_back(plan_resuming(std::move(room)));
  for (StrandedRoom& room : recovered->stranded)
    first_jobs.push_back(plan_setting_aside(std::move(room)));
  builds_.remove_unused_copies();
  log_listening(receive_buffer, config.workers.memory_limit);

  running_ = true;
  supervisor_->start(std::move(first_jobs));
  if (http_) http_->start();
  if (options_.agones_port != 0) {
    const auto notify = [this](std::string_view event, const std::string& error) {
      if (error.empty()) return log_.write(Severity::info, event, {});
      log_.write(Severity::warning, event, {{"error", error}});
    };
    agones_.emplace(options_.agones_port, [this] { return status(); }, notify);
  }
  return {};
}

Expected<Recovered> ServerCore::open_storage(std::optional<Bucket> bucket) {
  std::vector<GameRef> hosted;
  for (const BuildRef& build : builds_.list().active) hosted.push_back(build->game);
  const StorageSettings storage{.ring_bytes = options_.journal_bytes,
                                .retention = retention_of(options_),
                                .posts_results = !options_.result_url.empty(),
                                .spectator_delay = options_.spectator_delay,
                                .in_fleet = settings_.store.has_value()};
  Expected<Recovered> recovered = recover(folder_, hosted, storage, log_);
  if (!recovered) return recovered.error();
  journal_ = std::move(recovered->journal);
  if (storage.posts_results) {
    poster_.emplace(options_.result_url, derive_http_secret(settings_.key), results(), log_);
  }
  if (bucket) begin_uploads(*std::move(bucket));
  journal_thread_.emplace(*journal_, storage.retention, log_, [this] {
    if (poster_) poster_->thread().wake();
  });
  return recovered;
}

void ServerCore::begin_uploads(Bucket bucket) {
  uploader_.emplace(std::move(bucket), folder_, log_);
  MatchStore& store = journal_->store();
  store.on_recorded = desyncs_.on_written = [this](const Path& file) { uploader_->add(file); };
  for (const Path& replay : store.finished_replays()) uploader_->add(replay);
  for (const Path& report : folder_.disk().list(folder_.reports())) {
    if (report.extension() == ".desync") uploader_->add(report);
  }
}

Expected<> ServerCore::bind_http() {
  if (!settings_.http) return {};
  http_.emplace(HttpApi::Sources{settings_, *result_service_, *rooms_, *build_service_,
                                 [this] { return status(); }, [this] { return metrics(); }});
  const Expected<Address> bound = http_->bind(*settings_.http);
  if (!bound) return bound.error();
  settings_.http = *bound;
  return {};
}

Supervisor::Config ServerCore::configure_supervisor() {
  Supervisor::Config config = supervisor_config(options_, settings_);
  config.listener.check_storage =
      config.workers.check_storage = [this] { return journal_thread_->check_storage(); };
  config.listener.find_outcome = [this](const OutcomeQuery& query) {
    return journal_->store().find_outcome(query);
  };
  if (config.fleet && uploader_) {
    config.fleet->awaits_upload = [this](MatchId match) {
      return uploader_->is_pending(folder_.replay(match));
    };
  }
  return config;
}

Expected<std::function<void()>> ServerCore::plan_saved_game() {
  const Expected<std::string> file = read_small_file(options_.saved_game, max_saved_game_size);
  if (!file) return file.error();
  if (file->empty()) return Error{ErrorCode::damaged, "the file is empty"};
  auto planned = rooms_->plan({.name = std::string(Listener::default_room),
                               .saved_game = {file->begin(), file->end()},
                               .rematch = true});
  if (!planned) return planned.error();
  if (auto tried = builds_.try_saved_game(*planned->first, planned->second.saved_game); !tried)
    return tried.error();
  return {[this, planned = *std::move(planned)] {
    // No other room can have its id, or its name.
    static_cast<void>(supervisor_->rooms().open(planned.first, planned.second, nullptr));
  }};
}

std::function<void()> ServerCore::plan_resuming(RecoveredRoom room) {
  const GameIdentity& game = room.game->identity;
  std::vector<BuildRef> builds = builds_.candidates_for(game, room.checkpoint.room.build);
  Expected<> fit;
  if (builds.empty()) {
    const Expected<BuildRef> nearest = builds_.find(tag_of(game));
    const auto mismatch =
        nearest ? describe_mismatch((*nearest)->game->identity, "this build", game, "the file")
                : std::nullopt;
    fit = Error{ErrorCode::incompatible, mismatch.value_or("the server no longer has its build")};
  }
  const RoomRecord record = room.checkpoint.room;
  auto resume = [this, game = room.game, checkpoint = std::move(room.checkpoint),
                 builds = std::move(builds), fit] {
    const Expected<> resumed = fit ? supervisor_->rooms().resume(builds, checkpoint) : fit;
    if (resumed) return;
    supervisor_->recorder().record(
        checkpoint.room.name, game,
        room_event::MatchSetAside{checkpoint.room.setup.id, checkpoint.last_tick(),
                                  resumed.error()});
  };
  return once_confirmed(record, room.game, bool(fit), std::move(resume));
}

std::function<void()> ServerCore::plan_setting_aside(StrandedRoom room) {
  return once_confirmed(room.room, room.game, false, [this, room] {
    supervisor_->recorder().record(room.room.name, room.game, room.aside);
  });
}

std::function<void()> ServerCore::once_confirmed(RoomRecord room, GameRef game, bool is_playable,
                                                 std::function<void()> job) {
  if (!settings_.store) return job;
  return [this, room = std::move(room), game = std::move(game), is_playable, job = std::move(job)] {
    supervisor_->fleet().replicator().recover(room, game, is_playable, job);
  };
}

void ServerCore::log_listening(std::size_t receive_buffer, std::size_t memory_limit) {
  LogFields line{{"address", to_string(settings_.listen)}};
  if (const std::vector<BuildRef> builds = builds_.list().active; builds_.has_folder()) {
    line.emplace_back("builds", builds.size());
  } else {
    line.emplace_back("game", builds.front()->game->identity.name);
    line.emplace_back("version", builds.front()->game->identity.version);
  }
  line.insert(line.end(), {{"key", settings_.has_key() ? "private" : "development"},
                           {"threads", options_.threads},
                           {"receive_buffer", receive_buffer},
                           {"memory_limit", memory_limit},
                           {"data_dir", folder_.root().string()}});
  if (settings_.http) line.emplace_back("http", to_string(*settings_.http));
  log_.write(Severity::info, "listening", std::move(line));
}

// Running

Expected<ServerStatus> ServerCore::status() {
  const Expected<SupervisorMetrics> metrics = supervisor_->metrics();
  if (!metrics) return metrics.error();
  ServerStatus status{draining_, metrics->rooms, metrics->rooms_in_play, metrics->connections};
  const Expected<> storable = journal_thread_->check_storage();
  if (!storable) status.storage_problem = storable.error().message;
  if (poster_) status.unposted_results = results().unposted_count();
  status.pending_uploads = pending_uploads();
  if (const std::optional<FleetMetrics>& fleet = metrics->fleet) {
    status.waiting_results = fleet->waiting_results;
    status.awaits_store = !fleet->has_reached_store;
  }
  return status;
}

Expected<std::string> ServerCore::metrics() {
  const Expected<SupervisorMetrics> metrics = supervisor_->metrics();
  if (!metrics) return metrics.error();
  JournalMetrics storage = journal_thread_->metrics();
  storage.pending_uploads = pending_uploads();
  return metrics_text(*metrics, storage, log_);
}

// Stopping

void ServerCore::stop(const std::function<bool()>& hurry) {
  const std::lock_guard lock(stop_mutex_);
  if (!std::exchange(running_, false)) return;
  bool is_hurried = false;
  const auto hurried = [&] { return is_hurried = is_hurried || (hurry && hurry()); };
  drain(hurried);
  build_service_->stop();
  supervisor_->end_workers();
  desyncs_.finish();
  await_delivery(hurried);

  supervisor_->leave_fleet();
  agones_.reset();
  http_.reset();
  supervisor_->stop();
  if (poster_) poster_->thread().stop();
  if (uploader_) uploader_->thread().stop();
  journal_thread_->finish();
  lock_ = Descriptor{};
  log_.write(Severity::info, "stopped",
             {{"unfinished", journal_->store().unfinished().size()},
              {"unposted", results().unposted_count()},
              {"uploads_pending", pending_uploads()}});
  log_.finish();
}

void ServerCore::drain(const std::function<bool()>& hurry) {
  const Instant deadline = steady_now() + options_.drain_time;
  draining_ = true;
  supervisor_->drain();
  if (agones_) agones_->report_now();
  log_.write(Severity::info, "draining", {{"seconds", in_seconds(options_.drain_time)}});

  for (Instant played_at = steady_now(); !hurry();) {
    const Expected<SupervisorMetrics> left = supervisor_->metrics();
    const Instant now = steady_now();
    if (!left || left->rooms_in_play > 0 || (left->fleet && left->fleet->moving > 0))
      played_at = now;
    if ((left && left->rooms == 0) || now >= std::min(deadline, played_at + closing_time)) return;
    std::this_thread::sleep_for(poll_interval);
  }
}

bool ServerCore::is_fleet_served() {
  if (!settings_.store) return true;
  const Expected<SupervisorMetrics> metrics = supervisor_->metrics();
  if (!metrics) return false;
  const FleetMetrics& fleet = *metrics->fleet;
  return fleet.waiting_results == 0 && (fleet.ended == 0 || !fleet.is_store_up);
}

void ServerCore::await_delivery(const std::function<bool()>& hurry) {
  const Instant deadline = steady_now() + options_.delivery_time;
  const auto is_stored = std::make_shared<std::atomic<bool>>(false);
  journal_->when_stored([is_stored](const Expected<>& /*outcome*/) { *is_stored = true; });
  if (poster_) poster_->thread().hurry();
  if (uploader_) uploader_->thread().hurry();
  const auto is_delivered = [&] {
    return is_fleet_served() && *is_stored && !results().awaits_delivery() &&
           pending_uploads() == 0;
  };
  while (!hurry() && steady_now() < deadline && !is_delivered()) {
    std::this_thread::sleep_for(poll_interval);
  }
}

}  // namespace backstep
