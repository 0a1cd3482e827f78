#include <algorithm>
#include <mutex>

#include <backstep/server.hpp>

#include "replay/saved_game.hpp"
#include "server/fleet/agones.hpp"
#include "server/http/http_api.hpp"
#include "server/platform/clock.hpp"
#include "server/runtime/room_service.hpp"
#include "server/storage/recovery.hpp"
#include "server/storage/results.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Once nobody plays, rooms get this long to seal the last leaves and deliver the last ticks.
constexpr Duration closing_time = 500ms;
constexpr Duration drain_poll_interval = 10ms;

}  // namespace

/// Starts a server's parts and stops them. Each is built after, and stopped before, those it uses.
class ServerCore {
 public:
  static Expected<std::unique_ptr<ServerCore>> start(const BackstepGame& table,
                                                     ServerOptions options);
  ServerCore(GameHandle game, ServerOptions options, Settings settings, DataFolder folder);
  ~ServerCore();

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const DataFolder& folder() const { return folder_; }
  RoomService& rooms() { return rooms_; }

  Expected<ServerStatus> status() { return workers_.status(); }
  Expected<std::string> metrics();
  void stop(const std::function<bool()>& hurry);

 private:
  Expected<> open(std::vector<BatchSocket> sockets);
  void add_worker(BatchSocket socket);
  Expected<> open_saved_game();
  void resume(RecoveredRoom room);
  void drain(const std::function<bool()>& hurry);

  GameHandle game_;
  ServerOptions options_;
  Settings settings_;
  DataFolder folder_;
  EventLog log_;
  DesyncReportWriter desyncs_;
  std::optional<Journal> journal_;
  WorkerPool workers_;
  RoomService rooms_;
  std::unique_ptr<HttpApi> http_;
  std::unique_ptr<Agones> agones_;

  std::mutex stop_mutex_;
  bool running_ = false;
};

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
  Expected<std::vector<BatchSocket>> sockets = BatchSocket::open(settings->listen, options.threads);
  if (!sockets) return sockets.error();
  Expected<DataFolder> folder = DataFolder::open(options.data_dir);
  if (!folder) return folder.error();

  settings->listen = sockets->front().address();
  if (settings->advertised.empty()) settings->advertised = {settings->listen};
  auto core = std::make_unique<ServerCore>(*std::move(game), std::move(options),
                                           *std::move(settings), *std::move(folder));
  if (auto opened = core->open(*std::move(sockets)); !opened) return opened.error();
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
      rooms_(game_, options_, settings_, workers_) {}

ServerCore::~ServerCore() {
  stop([] { return true; });
}

Expected<> ServerCore::open(std::vector<BatchSocket> sockets) {
  if (settings_.http) {
    http_ = std::make_unique<HttpApi>(HttpApi::Sources{
        settings_, folder_, rooms_, [this] { return status(); }, [this] { return metrics(); }});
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
                 {"threads", sockets.size()},
                 {"receive_buffer", sockets.front().receive_buffer_size()},
                 {"data_dir", folder_.root().string()}};
  if (settings_.http) line.emplace_back("http", to_string(*settings_.http));
  for (BatchSocket& socket : sockets) add_worker(std::move(socket));
  const bool default_room_resumes =
      std::ranges::count(recovered->rooms, Host::default_room, &RecoveredRoom::name) > 0;
  if (!options_.saved_game.empty() && !default_room_resumes) {
    if (auto opened = open_saved_game(); !opened) return opened;
  }
  log_.write(Severity::info, "listening", std::move(line));
  for (RecoveredRoom& room : recovered->rooms) resume(std::move(room));

  running_ = true;
  workers_.start();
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

void ServerCore::add_worker(BatchSocket socket) {
  workers_.add({.host = host_config(options_, settings_, game_),
                .sinks = {game_.get(), &folder_, &log_, &*journal_, &desyncs_},
                .batch_window = options_.batch_window,
                .handshakes_per_second = share_of(options_.max_handshakes_per_second, options_)},
               std::move(socket));
}

Expected<> ServerCore::open_saved_game() {
  Expected<SavedGame> saved = load_saved_game(game_, ReplayFile::open(options_.saved_game));
  if (!saved) return Error{saved.error().code, "--saved-game: " + saved.error().message};
  const std::string room(Host::default_room);
  return workers_.owner_of(room).host().open_room(
      room, {.options = saved->options, .saved_snapshot = std::move(saved->snapshot)},
      steady_now());
}

void ServerCore::resume(RecoveredRoom room) {
  LogFields line{{"room", room.name},
                 {"match", DataFolder::name(room.match.setup.id)},
                 {"tick", view_snapshot(room.match.snapshot)->tick.number},
                 {"epoch", room.match.setup.epoch}};
  const Expected<> resumed = workers_.owner_of(room.name).host().resume_room(
      room.name, std::move(room.match), steady_now());
  if (resumed) return log_.write(Severity::info, "match_recovered", std::move(line));
  line.emplace_back("error", resumed.error().message);
  log_.write(Severity::error, "room_failed", std::move(line));
}

Expected<std::string> ServerCore::metrics() {
  const Expected<std::vector<WorkerMetrics>> workers = workers_.metrics();
  if (!workers) return workers.error();
  return metrics_text(*workers, journal_->metrics(), log_);
}

void ServerCore::stop(const std::function<bool()>& hurry) {
  const std::lock_guard lock(stop_mutex_);
  if (!std::exchange(running_, false)) return;
  drain(hurry);
  agones_.reset();
  http_.reset();
  workers_.stop();
  desyncs_.finish();
  journal_->finish();
  folder_.unlock();
  log_.write(Severity::info, "stopped", {{"unfinished", folder_.unfinished_matches().size()}});
  log_.finish();
}

void ServerCore::drain(const std::function<bool()>& hurry) {
  const Instant deadline = steady_now() + options_.drain_time;
  workers_.drain();
  log_.write(Severity::info, "draining", {{"seconds", in_seconds(options_.drain_time)}});

  for (Instant played_at = steady_now(); !(hurry && hurry());) {
    const Expected<ServerStatus> left = status();
    const Instant now = steady_now();
    if (!left || left->rooms_in_play > 0) played_at = now;
    if ((left && left->rooms == 0) || now >= std::min(deadline, played_at + closing_time)) return;
    std::this_thread::sleep_for(drain_poll_interval);
  }
}

Expected<Server> Server::start(const BackstepGame& game, ServerOptions options) {
  Expected<std::unique_ptr<ServerCore>> core = ServerCore::start(game, std::move(options));
  if (!core) return core.error();
  return Server(*std::move(core));
}

Server::Server(std::unique_ptr<ServerCore> core) : core_(std::move(core)) {}
Server::Server(Server&&) noexcept = default;
Server& Server::operator=(Server&&) noexcept = default;
Server::~Server() = default;

std::string Server::address() const { return to_string(core_->settings().listen); }

std::string Server::http_address() const {
  const std::optional<Address>& http = core_->settings().http;
  return http ? to_string(*http) : "";
}

Expected<OpenedRoom> Server::create_room(RoomRequest request) {
  return core_->rooms().create_room(std::move(request));
}

Expected<std::vector<RoomInfo>> Server::rooms() const { return core_->rooms().rooms(); }

Expected<Buffer> Server::make_token(TokenRequest request) const {
  return core_->rooms().make_token(std::move(request));
}

Expected<> Server::send_command(const std::string& room, Buffer command) {
  return core_->rooms().send_command(room, std::move(command));
}

Expected<> Server::kick(const std::string& room, PlayerId player) {
  return core_->rooms().kick(room, player);
}

Expected<> Server::close_room(const std::string& room) { return core_->rooms().close_room(room); }

Expected<MatchResult> Server::result(std::uint64_t match) const {
  return read_result(core_->folder(), MatchId{match});
}

Expected<ServerStatus> Server::status() const { return core_->status(); }

Expected<std::string> Server::metrics() const { return core_->metrics(); }

void Server::stop(const std::function<bool()>& hurry) { core_->stop(hurry); }

}  // namespace backstep
