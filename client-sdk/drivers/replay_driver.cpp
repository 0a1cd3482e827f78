#include "client-sdk/drivers/replay_driver.hpp"

#include <algorithm>
#include <utility>

#include "base/utf8_path.hpp"

namespace backstep {
namespace {

/// After a longer frame the replay runs late, rather than making the next frame longer still.
constexpr Duration longest_advance = std::chrono::milliseconds{250};

}  // namespace

ReplayDriver::ReplayDriver(const BackstepGame& game, ClientOptions options)
    : on_confirmed_(std::move(options.play.on_confirmed)) {
  if (const Expected<> opened = open(game, options); !opened) error_ = opened.error();
}

ReplayDriver::ReplayDriver(GameHandle game, const Expected<Buffer>& file) : game_(std::move(game)) {
  Expected<ReplayFile> opened = file ? ReplayFile::from_bytes(*file) : file.error();
  if (opened) {
    take(*std::move(opened));
  } else {
    error_ = opened.error();
  }
}

Expected<> ReplayDriver::open(const BackstepGame& game, const ClientOptions& options) {
  if (!options.server.empty() || !options.token.empty() || !options.record_to.empty() ||
      options.transport || options.offline) {
    return Error{ErrorCode::invalid_argument,
                 "a client that plays a `replay` takes no `server`, `token` or `record_to`, "
                 "and neither a `transport` nor `offline`"};
  }
  Expected<GameHandle> loaded = LoadedGame::open(game, options.data_folder);
  if (!loaded) return loaded.error();
  game_ = *std::move(loaded);
  Expected<ReplayFile> file =
      ReplayFile::open(utf8_path(options.replay), ReplayFile::OnDamage::defer);
  if (!file) return Error{file.error().code, options.replay + ": " + file.error().message};
  take(*std::move(file));
  return {};
}

void ReplayDriver::take(ReplayFile file) {
  match_id_ = file.header().setup.id;
  first_tick_ = file.first_tick();
  last_tick_ = file.last_tick();
  cut_short_ = !file.end();
  end_ = file.end().value_or(MatchEnd{.tick = last_tick_, .reason = EndReason::stopped});
  file_ = std::move(file);
}

void ReplayDriver::update(Instant now, InputSource* /*inputs*/) {
  events_.begin_update();
  correction_ = {};
  if (error_) return;
  const Duration elapsed = now - std::exchange(last_update_, now);
  if (const Expected<> played = play(elapsed); !played) error_ = played.error();
  if (cut_short_ && finished()) end_.digest = match()->timeline().digest();
  events_.end_update(tick());
}

Expected<> ReplayDriver::play(Duration elapsed) {
  if (file_) {
    auto player = ReplayPlayer::create(game_, *std::exchange(file_, std::nullopt));
    if (!player) return player.error();
    player_ = *std::move(player);
    seek_to_ = seek_to_.value_or(first_tick_);
  }
  if (seek_to_) return jump(*std::exchange(seek_to_, std::nullopt));
  if (paused_) return {};

  const std::chrono::duration<double> seconds = std::min(elapsed, longest_advance);
  double due = blend_ + seconds.count() * speed_ * game_->table().tick_rate;
  for (; due > 1 && !player_->at_end(); --due) {
    if (auto stepped = step(); !stepped) return stepped;
  }
  blend_ = player_->at_end() ? 1 : due;
  return {};
}

Expected<> ReplayDriver::jump(Tick tick) {
  if (auto sought = player_->seek(tick); !sought) return sought;
  blend_ = 1;
  note_jump();
  return {};
}

Expected<> ReplayDriver::step() {
  const bool jumps = player_->at_gap();
  if (auto advanced = player_->advance(&events_); !advanced) return advanced;
  if (jumps) {
    note_jump();
    return {};
  }
  events_.confirm(tick(), true);
  const Expected<StoredTick> stored = player_->file().read_tick(tick());
  if (!stored) return stored.error();
  note_confirmed(stored->record);
  return {};
}

void ReplayDriver::note_jump() {
  correction_.snapshot_loaded = true;
  events_.restart(tick());
  note_confirmed(std::nullopt);
}

void ReplayDriver::note_confirmed(std::optional<Bytes> record) const {
  if (!on_confirmed_) return;
  on_confirmed_({.tick = tick(),
                 .hash = match()->hash(),
                 .digest = match()->timeline().digest(),
                 .loaded = !record,
                 .record = record.value_or(Bytes{}),
                 .snapshot = match()->snapshot(),
                 .state = match()->state(),
                 .flat_state = flat_state(tick())});
}

void ReplayDriver::leave() {
  if (!error_) error_ = {ErrorCode::closed, "the viewer has left"};
}

ClientStatus ReplayDriver::status() const {
  if (error_) return ClientStatus::closed;
  if (!player_) return ClientStatus::loading;
  return finished() ? ClientStatus::finished : ClientStatus::playing;
}

const void* ReplayDriver::flat_state(Tick tick) const {
  return player_ && tick == player_->tick() ? match()->instance().flat_state() : nullptr;
}

void ReplayDriver::set_speed(double speed) {
  speed_ = speed > 0 ? std::min(speed, max_speed) : 0;  // Not std::clamp, which lets NaN through.
}

}  // namespace backstep
