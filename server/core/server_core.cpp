#include "server/core/server_core.hpp"

#include <algorithm>

#include "replay/saved_game.hpp"
#include "server/platform/clock.hpp"
#include "server/platform/files.hpp"
#include "server/runtime/credentials.hpp"
#include "server/storage/recovery.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// Once nobody plays, rooms get this long to seal the last leaves and deliver the last ticks.
constexpr Duration closing_time = 500ms;
constexpr Duration poll_interval = 10ms;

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

Expected<std::unique_ptr<ServerCore>> ServerCore::start(const BackstepGame& table,
                                                        ServerOptions options) try {
  Expected<GameHandle> game = LoadedGame::open(table, options.game_data);
  if (!game) return game.error();
  if (options.agones_port != 0 && options.advertise.empty()) {
    Expected<std::vector<std::string>> addresses = Agones::public_addresses(options.agones_port);
    if (!addresses) return addresses.error();
    options.advertise = *std::move(addresses);
  }
  Expected<Settings> settings = Settings::from(options, *game);
  if (!settings) return settings.error();
  if (!options.result_url.empty()) {
    if (auto checked = ResultPoster::check_url(options.result_url); !checked)
      return checked.error();
  }
  Expected<std::vector<BatchSocket>> sockets = BatchSocket::open(settings->listen, options.threads);
  if (!sockets) return sockets.error();
  Expected<DataFolder> folder = DataFolder::open(system_disk(), options.data_dir);
  if (!folder) return folder.error();
  Expected<Descriptor> lock = lock_folder(*folder);
  if (!lock) return lock.error();

  settings->listen = sockets->front().address();
  if (settings->advertised.empty()) settings->advertised = {settings->listen};
  auto core =
      std::make_unique<ServerCore>(*std::move(game), std::move(options), *std::move(settings),
                                   *std::move(folder), *std::move(lock));
  if (auto opened = core->open(*std::move(sockets)); !opened) return opened.error();
  return core;
} catch (const std::system_error& error) {
  return Error{ErrorCode::io, std::string("could not start the server's threads: ") + error.what()};
}

ServerCore::ServerCore(GameHandle game, ServerOptions options, Settings settings, DataFolder folder,
                       Descriptor lock)
    : game_(std::move(game)),
      options_(std::move(options)),
      settings_(std::move(settings)),
      folder_(std::move(folder)),
      lock_(std::move(lock)),
      log_(options_.log_format, options_.log),
      desyncs_(game_, folder_, log_, options_.report_bytes) {}

ServerCore::~ServerCore() {
  stop([] { return true; });
}

Expected<> ServerCore::open(std::vector<BatchSocket> sockets) {
  Expected<std::vector<Checkpoint>> recovered = open_storage();
  if (!recovered) return recovered.error();
  rooms_.emplace(game_, options_, settings_, workers_, *journal_);
  if (auto bound = bind_http(); !bound) return bound;
  memory_ = std::make_shared<MemoryBudget>(memory_limit_of(options_));

  LogFields line{{"address", to_string(settings_.listen)},
                 {"game", game_->identity().name},
                 {"version", game_->identity().version},
                 {"key", settings_.has_key() ? "private" : "development"},
                 {"threads", sockets.size()},
                 {"receive_buffer", sockets.front().receive_buffer_size()},
                 {"memory_limit", memory_->limit()},
                 {"data_dir", folder_.root().string()}};
  if (settings_.http) line.emplace_back("http", to_string(*settings_.http));
  for (BatchSocket& socket : sockets) add_worker(std::move(socket));
  const bool default_room_resumes = std::ranges::any_of(
      *recovered, [](const Checkpoint& one) { return one.room.name == Host::default_room; });
  if (!options_.saved_game.empty() && !default_room_resumes) {
    if (auto opened = open_saved_game(); !opened) return opened;
  }
  log_.write(Severity::info, "listening", std::move(line));
  for (Checkpoint& checkpoint : *recovered) resume(std::move(checkpoint));

  running_ = true;
  workers_.start();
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

Expected<std::vector<Checkpoint>> ServerCore::open_storage() {
  const StorageSettings storage{.workers = options_.threads,
                                .ring_bytes = options_.journal_bytes,
                                .retention = retention_of(options_),
                                .posts_results = !options_.result_url.empty(),
                                .spectator_delay = options_.spectator_delay};
  Expected<Recovered> recovered = recover(folder_, game_, storage, log_);
  if (!recovered) return recovered.error();
  journal_ = std::move(recovered->journal);
  if (storage.posts_results) {
    poster_.emplace(options_.result_url, derive_http_secret(settings_.key), results(), log_);
  }
  journal_thread_.emplace(*journal_, storage.retention, log_, [this] {
    if (poster_) poster_->wake();
  });
  return std::move(recovered->rooms);
}

Expected<> ServerCore::bind_http() {
  if (!settings_.http) return {};
  http_.emplace(HttpApi::Sources{settings_, results(), *rooms_, [this] { return status(); },
                                 [this] { return metrics(); }});
  const Expected<Address> bound = http_->bind(*settings_.http);
  if (!bound) return bound.error();
  settings_.http = *bound;
  return {};
}

void ServerCore::add_worker(BatchSocket socket) {
  HostConfig host = host_config(options_, settings_, game_);
  host.memory = memory_;
  host.check_storage = [this] { return journal_thread_->check_storage(); };
  host.find_outcome = [this](const OutcomeQuery& query) {
    return journal_->store().find_outcome(query);
  };
  workers_.add({.host = std::move(host),
                .sinks = {game_.get(), &folder_, &log_, journal_.get(), &desyncs_},
                .batch_window = options_.batch_window,
                .handshakes_per_second = share_of(options_.max_handshakes_per_second, options_)},
               std::move(socket));
}

Expected<> ServerCore::open_saved_game() {
  Expected<SavedGame> saved = load_saved_game(game_, ReplayFile::open(options_.saved_game));
  if (!saved) return Error{saved.error().code, "--saved-game: " + saved.error().message};
  const std::string room(Host::default_room);
  return workers_.owner_of(room).host().open_room(
      room,
      {.options = saved->options, .saved_snapshot = std::move(saved->snapshot), .rematch = true},
      steady_now());
}

void ServerCore::resume(Checkpoint checkpoint) {
  room_event::MatchSetAside aside{checkpoint.room.setup.id, checkpoint.last_tick()};
  Host& host = workers_.owner_of(checkpoint.room.name).host();
  const Expected<> resumed = host.resume_room(std::move(checkpoint), steady_now());
  if (resumed) return;
  aside.why = resumed.error().message;
  journal_->set_aside(std::move(aside));
}

// Running

Expected<ServerStatus> ServerCore::status() {
  Expected<ServerStatus> status = workers_.status();
  if (!status) return status;
  const Expected<> storable = journal_thread_->check_storage();
  if (!storable) status->storage_problem = storable.error().message;
  if (poster_) status->unposted_results = results().unposted_count();
  return status;
}

Expected<std::string> ServerCore::metrics() {
  const Expected<std::vector<WorkerMetrics>> workers = workers_.metrics();
  if (!workers) return workers.error();
  return metrics_text(*workers, journal_thread_->metrics(), *memory_, log_);
}

// Stopping

void ServerCore::stop(const std::function<bool()>& hurry) {
  const std::lock_guard lock(stop_mutex_);
  if (!std::exchange(running_, false)) return;
  bool is_hurried = false;
  const auto hurried = [&] { return is_hurried = is_hurried || (hurry && hurry()); };
  drain(hurried);
  workers_.suspend();
  await_delivery(hurried);

  agones_.reset();
  http_.reset();
  workers_.stop();
  desyncs_.finish();
  if (poster_) poster_->stop();
  journal_thread_->finish();
  lock_ = Descriptor{};
  log_.write(Severity::info, "stopped",
             {{"unfinished", journal_->store().unfinished().size()},
              {"unposted", results().unposted_count()}});
  log_.finish();
}

void ServerCore::drain(const std::function<bool()>& hurry) {
  const Instant deadline = steady_now() + options_.drain_time;
  workers_.drain();
  log_.write(Severity::info, "draining", {{"seconds", in_seconds(options_.drain_time)}});

  for (Instant played_at = steady_now(); !hurry();) {
    const Expected<ServerStatus> left = status();
    const Instant now = steady_now();
    if (!left || left->rooms_in_play > 0) played_at = now;
    if ((left && left->rooms == 0) || now >= std::min(deadline, played_at + closing_time)) return;
    std::this_thread::sleep_for(poll_interval);
  }
}

void ServerCore::await_delivery(const std::function<bool()>& hurry) {
  const Instant deadline = steady_now() + options_.delivery_time;
  const auto is_stored = std::make_shared<std::atomic<bool>>(false);
  journal_->when_stored([is_stored](const Expected<>& /*outcome*/) { *is_stored = true; });
  if (poster_) poster_->hurry();
  while (!hurry() && steady_now() < deadline && (!*is_stored || results().awaits_delivery())) {
    std::this_thread::sleep_for(poll_interval);
  }
}

}  // namespace backstep
