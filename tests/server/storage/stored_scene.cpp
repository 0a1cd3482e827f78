#include "tests/server/storage/stored_scene.hpp"

#include <algorithm>

#include "replay/replay_player.hpp"
#include "tests/server/storage/room_journal.hpp"

namespace backstep::testing {
namespace {

constexpr Duration step = 20ms;
constexpr Duration flush_interval = 500ms;

}  // namespace

StoredScene::StoredScene(HostConfig config, std::uint64_t seed)
    : disk(seed),
      game_(config.game ? config.game : probe_game()),
      description_(std::make_shared<GameDescription>(describe(*game_))),
      entropy_(~seed),
      scene(with_storage(std::move(config)), seed) {
  scene.kill_server();
}

HostConfig StoredScene::with_storage(HostConfig config) {
  settings.spectator_delay = config.rooms.spectator_delay;
  config.game = game_;
  config.observe = [this](const std::string& room) {
    return std::make_unique<RoomJournal>(*journal_, *journal_, *ring_, room, description_);
  };
  config.listener.check_storage = [this] { return journal_->check_storage(); };
  config.listener.find_outcome = [this](const OutcomeQuery& query) {
    return journal_->store().find_outcome(query);
  };
  return config;
}

Expected<> StoredScene::start() try {
  kill();
  Expected<DataFolder> folder = DataFolder::open(disk, "/data");
  if (!folder) return folder.error();
  folder_ = *std::move(folder);
  Expected<Recovered> recovered = recover(*folder_, {&description_, 1}, settings, log_);
  if (!recovered) return recovered.error();
  journal_ = std::move(recovered->journal);
  ring_ = *journal_->add_ring();
  journal_->on_queued = [this] { has_queued_ = true; };
  posts_.emplace(results(), log_);
  scene.replace_server();
  for (auto& [game, checkpoint] : recovered->rooms) {
    const room_event::MatchSetAside aside{checkpoint.room.setup.id, checkpoint.last_tick()};
    if (!scene.host().resume_room(std::move(checkpoint), scene.now()))
      journal_->record("", game, aside);
  }
  return {};
} catch (const SimulatedDisk::Death&) {
  return Error{ErrorCode::closed, "the server died as it started"};
}

void StoredScene::kill() {
  scene.kill_server();
  posts_.reset();
  ring_.reset();
  journal_.reset();
}

void StoredScene::stop() {
  if (is_running()) {
    scene.host().drain();
    scene.host().rooms().suspend(scene.now());
    run_for(2 * step);
  }
  scene.kill_server();
  try {
    if (is_running()) journal_->close();
  } catch (const SimulatedDisk::Death&) {  // NOLINT(bugprone-empty-catch): it is ending anyway.
  }
  kill();
}

void StoredScene::cut_power() {
  kill();
  disk.cut_power();
}

void StoredScene::run_for(Duration duration) {
  for (const Instant end = scene.now() + duration; scene.now() < end;) {
    scene.run_for(std::min(step, end - scene.now()));
    if (!is_running()) continue;
    const bool is_all_due = scene.now() >= flush_all_at_ || journal_->is_filling();
    if (is_all_due) flush_all_at_ = scene.now() + flush_interval;
    if (!std::exchange(has_queued_, false) && !is_all_due) continue;
    try {
      journal_->flush(is_all_due ? MatchStore::Scope::all : MatchStore::Scope::urgent);
    } catch (const SimulatedDisk::Death&) {
      kill();
    }
  }
}

bool StoredScene::run_until(const std::function<bool()>& done, Duration limit) {
  for (const Instant end = scene.now() + limit; !done(); run_for(step)) {
    if (scene.now() >= end) return false;
  }
  return true;
}

std::optional<MatchId> StoredScene::open_room(const std::string& name, MatchPlan plan) {
  const std::vector<RoomEvent>& events = scene.record().events;
  std::size_t next = events.size();
  if (!scene.host().open_room(name, std::move(plan), scene.now())) return std::nullopt;
  for (;; run_for(step)) {
    for (; next < events.size(); ++next) {
      const auto* const announced = std::get_if<room_event::MatchAnnounced>(&events[next]);
      if (announced != nullptr && scene.record().rooms.at(announced->match).name == name) {
        return announced->match;
      }
    }
    if (!is_running() || scene.host().find_room(name) == nullptr) return std::nullopt;
  }
}

SimulatedClient& StoredScene::add(PlayerId player, Ticket ticket, const Impairment& link) {
  const Grant grant{.player = player,
                    .ticket = std::move(ticket),
                    .servers = {Simulator::server_address},
                    .expires = INT64_MAX,
                    .timeout = 2s};
  return scene.add(link, {.options = {.token = *mint_token(grant, development_key, entropy_),
                                      .play = {.connect_timeout = 1h, .reconnect_timeout = 1h}}});
}

Expected<ReplayFile> verified_replay(const DataFolder& folder, const GameHandle& game,
                                     MatchId match) {
  Expected<ReplayFile> file = open_replay(folder, match);
  if (!file) return file;
  if (file->damage()) return *file->damage();
  Expected<ReplayPlayer> player = ReplayPlayer::create(game, *std::move(file));
  if (const Expected<> sound = player ? verify(*player) : player.error(); !sound) {
    return sound.error();
  }
  return std::move(player->file());
}

}  // namespace backstep::testing
