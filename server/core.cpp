#include "server/core.hpp"

#include <algorithm>

#include <backstep/math/fnv.hpp>

#include "room/saved_game.hpp"
#include "server/agones.hpp"
#include "server/clock.hpp"
#include "server/http_api.hpp"
#include "server/metrics.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Once nobody plays, rooms get this long to seal the last leaves and deliver the last ticks.
constexpr Duration farewell_time = 500ms;
constexpr Duration drain_poll_interval = 10ms;

/// A room has few jobs out at once, so this is hardly reached; if it is, the worker does the job.
constexpr std::size_t max_jobs = 1 << 16;

Background in_background(JobThread& thread) {
  return [&thread](std::function<void()> job) {
    const auto shared = std::make_shared<std::function<void()>>(std::move(job));
    if (!thread.post([shared] { (*shared)(); })) (*shared)();
  };
}

}  // namespace

Expected<std::unique_ptr<ServerCore>> ServerCore::start(const BackstepGame& table,
                                                        ServerOptions options) try {
  Expected<GameHandle> game = LoadedGame::open(table, options.game_data);
  if (!game) return game.error();
  if (options.agones_port != 0 && options.advertise.empty()) {
    Expected<std::vector<std::string>> addresses = Agones::public_addresses(options.agones_port);
    if (!addresses) return addresses.error();
    options.advertise = *std::move(addresses);
  }
  Expected<Settings> settings = Settings::from(options, **game);
  if (!settings) return settings.error();
  Expected<std::vector<Port>> ports = Port::open(settings->listen, options.threads);
  if (!ports) return ports.error();
  Expected<DataFolder> folder = DataFolder::open(options.data_dir);
  if (!folder) return folder.error();

  settings->listen = ports->front().address();
  if (settings->advertised.empty()) settings->advertised = {settings->listen};
  auto core = std::make_unique<ServerCore>(*std::move(game), std::move(options),
                                           *std::move(settings), *std::move(folder));
  if (auto opened = core->open(*std::move(ports)); !opened) return opened.error();
  return core;
} catch (const std::system_error& error) {
  return Error{ErrorCode::io, std::string("could not start the server's threads: ") + error.what()};
}

ServerCore::ServerCore(GameHandle game, ServerOptions options, Settings settings, DataFolder folder)
    : game_(std::move(game)),
      options_(std::move(options)),
      settings_(std::move(settings)),
      folder_(std::move(folder)),
      log_(options_.log_format, options_.log),
      desyncs_(game_, folder_, log_, options_.report_bytes),
      loader_("backstep-load", max_jobs) {}

ServerCore::~ServerCore() {
  stop([] { return true; });
}

Expected<> ServerCore::open(std::vector<Port> ports) {
  if (settings_.http) {
    http_ = std::make_unique<HttpApi>(*this);
    const Expected<Address> bound = http_->bind(*settings_.http);
    if (!bound) return bound.error();
    settings_.http = *bound;
  }
  Archive archive(folder_, *game_, log_);
  Expected<Recovered> recovered = recover(folder_, game_, archive, log_, options_);
  if (!recovered) return recovered.error();
  journal_.emplace(std::move(recovered->ring), std::move(archive), folder_, log_,
                   options_.keep_replays);

  LogFields line{{"address", to_string(settings_.listen)},
                 {"game", game_->identity().name},
                 {"version", game_->identity().version},
                 {"key", settings_.has_key() ? "private" : "development"},
                 {"threads", ports.size()},
                 {"receive_buffer", ports.front().receive_buffer_size()},
                 {"data_dir", folder_.root().string()}};
  if (settings_.http) line.emplace_back("http", to_string(*settings_.http));
  for (Port& port : ports) add_worker(std::move(port));
  const bool default_room_resumes =
      std::ranges::count(recovered->rooms, Host::default_room, &RecoveredRoom::name) > 0;
  if (!options_.saved_game.empty() && !default_room_resumes) {
    if (auto opened = open_saved_game(); !opened) return opened;
  }
  log_.write(Severity::info, "listening", std::move(line));
  for (RecoveredRoom& room : recovered->rooms) resume(std::move(room));

  running_ = true;
  for (const auto& worker : workers_) worker->start();
  if (http_) http_->start();
  if (options_.agones_port != 0) {
    const auto notify = [this](std::string_view event, const std::string& error) {
      if (error.empty()) return log_.write(Severity::info, event, {});
      log_.write(Severity::warning, event, {{"error", error}});
    };
    agones_ = std::make_unique<Agones>(options_.agones_port, [this] { return status(); }, notify);
  }
  return {};
}

void ServerCore::add_worker(Port port) {
  Worker::Config config{
      .host = host_config(options_, settings_, game_),
      .outlets = {game_.get(), &folder_, &log_, &*journal_, &desyncs_},
      .batch_window = options_.batch_window,
      .handshakes_per_second = share_of(options_.max_handshakes_per_second, options_),
      .owner_of = [this](const std::string& room) -> Worker& { return owner_of(room); }};
  config.host.worker = static_cast<std::uint8_t>(workers_.size());
  config.host.loading = in_background(loader_);
  config.host.compressing = in_background(compressors_.emplace_back("backstep-pack", max_jobs));
  workers_.push_back(std::make_unique<Worker>(std::move(config), std::move(port)));
}

Expected<> ServerCore::open_saved_game() {
  Expected<MatchPlan> plan = plan_from_saved_game(game_, ReplayFile::open(options_.saved_game));
  if (!plan) return Error{plan.error().code, "--saved-game: " + plan.error().message};
  const std::string room(Host::default_room);
  return owner_of(room).host().open_room(room, *std::move(plan), steady_now());
}

void ServerCore::resume(RecoveredRoom room) {
  LogFields line{{"room", room.name},
                 {"match", DataFolder::name(room.match.setup.id)},
                 {"tick", view_snapshot(room.match.snapshot)->tick.number},
                 {"epoch", room.match.setup.epoch}};
  const Expected<> resumed =
      owner_of(room.name).host().resume_room(room.name, std::move(room.match), steady_now());
  if (resumed) return log_.write(Severity::info, "match_recovered", std::move(line));
  line.emplace_back("error", resumed.error().message);
  log_.write(Severity::error, "room_failed", std::move(line));
}

Worker& ServerCore::owner_of(const std::string& room) {
  return *workers_[Fnv64{}.add(room).value() % workers_.size()];
}

Expected<std::vector<WorkerMeasures>> ServerCore::measure() {
  std::vector<WorkerMeasures> all;
  for (const auto& worker : workers_) {
    const Expected<WorkerMeasures> measures =
        worker->ask([](Worker& self) { return Expected(self.measures()); });
    if (!measures) return measures.error();
    all.push_back(*measures);
  }
  return all;
}

Expected<ServerStatus> ServerCore::status() {
  const Expected<std::vector<WorkerMeasures>> workers = measure();
  if (!workers) return workers.error();
  ServerStatus status{.draining = draining_};
  for (const WorkerMeasures& worker : *workers) {
    status.rooms += worker.rooms;
    status.rooms_in_play += worker.rooms_in_play;
    status.connections += worker.connections;
  }
  return status;
}

Expected<std::string> ServerCore::metrics() {
  const Expected<std::vector<WorkerMeasures>> workers = measure();
  if (!workers) return workers.error();
  return metrics_text(*workers, journal_->health(), log_);
}

void ServerCore::stop(const std::function<bool()>& hurry) {
  const std::lock_guard lock(stop_mutex_);
  if (!std::exchange(running_, false)) return;
  drain(hurry);
  agones_.reset();
  http_.reset();
  for (const auto& worker : workers_) worker->stop();
  loader_.finish();
  for (JobThread& compressor : compressors_) compressor.finish();
  desyncs_.finish();
  journal_->finish();
  folder_.unlock();
  log_.write(Severity::info, "stopped", {{"unfinished", folder_.unfinished_matches().size()}});
  log_.finish();
}

void ServerCore::drain(const std::function<bool()>& hurry) {
  const Instant deadline = steady_now() + options_.drain_time;
  draining_ = true;
  for (const auto& worker : workers_) {
    static_cast<void>(worker->ask([](Worker& self) { return self.host().drain(), Expected<>{}; }));
  }
  log_.write(Severity::info, "draining", {{"seconds", in_seconds(options_.drain_time)}});

  for (Instant played_at = steady_now(); !(hurry && hurry());) {
    const Expected<ServerStatus> left = status();
    const Instant now = steady_now();
    if (!left || left->rooms_in_play > 0) played_at = now;
    if ((left && left->rooms == 0) || now >= std::min(deadline, played_at + farewell_time)) return;
    std::this_thread::sleep_for(drain_poll_interval);
  }
}

}  // namespace backstep
