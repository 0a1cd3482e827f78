#pragma once

#include "client-sdk/core/prediction/event_tracker.hpp"
#include "client-sdk/drivers/session_driver.hpp"
#include "replay/replay_player.hpp"

namespace backstep {

/// Plays a replay by the clock. Every tick that it shows is confirmed.
class ReplayDriver final : public SessionDriver, public Playback {
 public:
  ReplayDriver(const BackstepGame& game, ClientOptions options);
  /// Plays the bytes of a file, or closes for want of them.
  ReplayDriver(GameHandle game, const Expected<Buffer>& file);

  void update(Instant now, InputSource* inputs) override;
  void leave() override;

  [[nodiscard]] ClientStatus status() const override;
  [[nodiscard]] const Error* error() const override { return error_ ? &*error_ : nullptr; }
  [[nodiscard]] const MatchEnd* match_end() const override { return finished() ? &end_ : nullptr; }
  [[nodiscard]] bool settled() const override { return player_ && !error_; }

  [[nodiscard]] GameHandle game() const override { return game_; }
  [[nodiscard]] std::optional<MatchId> match_id() const override { return match_id_; }
  [[nodiscard]] const MatchSetup& setup() const override { return player_->file().header().setup; }
  [[nodiscard]] const Match* match() const override {
    return player_ ? &player_->match() : nullptr;
  }
  [[nodiscard]] Tick tick() const override { return ask(match(), &Match::tick); }
  [[nodiscard]] const void* flat_state(Tick tick) const override;
  [[nodiscard]] std::optional<Bytes> snapshot(Tick tick) const override {
    return player_ ? match()->history().find(tick) : std::nullopt;
  }
  [[nodiscard]] double blend() const override { return blend_; }
  [[nodiscard]] std::span<const RawEvent> events() const override { return events_.news(); }
  [[nodiscard]] Correction correction() const override { return correction_; }

  Playback* playback() override { return this; }
  void set_paused(bool paused) override { paused_ = paused; }
  [[nodiscard]] bool paused() const override { return paused_; }
  void set_speed(double speed) override;
  [[nodiscard]] double speed() const override { return speed_; }
  void seek(Tick tick) override { seek_to_ = tick; }
  [[nodiscard]] Tick first_tick() const override { return first_tick_; }
  [[nodiscard]] Tick last_tick() const override { return last_tick_; }
  [[nodiscard]] bool cut_short() const override { return cut_short_; }

 private:
  Expected<> open(const BackstepGame& game, const ClientOptions& options);
  void take(ReplayFile file);
  Expected<> play(Duration elapsed);
  Expected<> jump(Tick tick);
  Expected<> step();
  void note_jump();
  void note_confirmed(std::optional<Bytes> record) const;
  [[nodiscard]] bool finished() const { return settled() && player_->at_end(); }

  GameHandle game_;
  std::function<void(const ConfirmedTick&)> on_confirmed_;
  std::optional<ReplayFile> file_;  ///< Until the first update, which may call the game.
  std::optional<ReplayPlayer> player_;
  std::optional<Error> error_;
  std::optional<MatchId> match_id_;
  Tick first_tick_;
  Tick last_tick_;
  bool cut_short_ = false;
  MatchEnd end_;

  bool paused_ = false;
  double speed_ = 1;
  std::optional<Tick> seek_to_;
  Instant last_update_;
  double blend_ = 1;
  EventTracker events_;
  Correction correction_;
};

}  // namespace backstep
