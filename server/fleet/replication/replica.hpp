#pragma once

#include "replay/replay_encoder.hpp"
#include "server/fleet/replication/match_image.hpp"

namespace backstep {

/// One match's copy in the store, as its owner keeps it: it knows what the store has, and makes the
/// transactions that bring that up to date. Only one may be out at a time.
///
/// Ticks are appended to a checkpoint, which is begun afresh every few seconds so that a successor
/// has few to play again. The replay follows at leisure, from its file.
class Replica {
 public:
  /// What a probe has found.
  struct Sighting {
    bool is_ours = false;
    bool has_copy = false;
    std::string result;
  };

  /// For a match that the store has never had, or after doubt(), one that it may. `services` must
  /// outlive it.
  Replica(FleetServices& services, StoredRoom room, GameRef game)
      : services_(&services), room_(std::move(room)), game_(std::move(game)) {}

  /// For a match that the store has just given this server: as `owner_text`, and with so much of
  /// `replay`.
  void inherit(std::string owner_text, Bytes replay, std::size_t stored_size);

  [[nodiscard]] const StoredRoom& room() const { return room_; }
  [[nodiscard]] const GameRef& game() const { return game_; }
  void update(RoomRecord record);
  void set_memory(std::size_t memory);
  /// The match has ended, so the name may be another room's by now.
  void give_up_name() { holds_name_ = false; }
  /// Keeps the checkpoint from being begun afresh, as another server is following it.
  void pin_checkpoint(bool is_pinned) { is_pinned_ = is_pinned; }

  /// Nothing may then be written until a probe has found the match to be ours.
  void doubt() { standing_ = Standing::unknown; }
  [[nodiscard]] bool is_in_doubt() const { return standing_ == Standing::unknown; }
  [[nodiscard]] Transaction probe() const;
  Sighting read_probe(const std::vector<StoreReply>& replies);

  /// Adds what has changed, on condition that the match is still this server's. Follow it with
  /// on_written() or doubt(), unless it has added no command.
  void write(Transaction& transaction);
  void on_written();
  /// After write(), makes the match another server's.
  void pass_to(Transaction& transaction, ServerId server, std::uint32_t term) const;
  // On the same condition, these delete the match's ticks, or all but its result.
  [[nodiscard]] Transaction erase_replay() const;
  [[nodiscard]] Transaction erase() const;

  [[nodiscard]] bool is_registered() const { return standing_ == Standing::registered; }
  /// Whether the store is as far with the replay as it is going to get.
  [[nodiscard]] bool has_caught_up() const { return is_registered() && !is_replay_behind_; }
  /// Whether the store has the replay, but for what the checkpoints have.
  [[nodiscard]] bool has_whole_replay() const;
  /// The last that it has written.
  [[nodiscard]] Tick last_tick() const { return checkpoint_ ? checkpoint_->last_tick() : Tick{-1}; }

 private:
  enum class Standing : std::uint8_t { unknown, unregistered, registered };

  void write_registration(Transaction& transaction);
  void write_ticks(Transaction& transaction);
  void begin_checkpoint(Transaction& transaction);
  void write_replay(Transaction& transaction);
  void read_replay_if_due();

  FleetServices* services_;
  StoredRoom room_;
  GameRef game_;
  Standing standing_ = Standing::unregistered;
  bool has_registered_ = false;  ///< In this run.
  std::string owner_text_;       ///< As the store has it.
  Instant register_again_at_;
  bool has_room_changed_ = true;
  bool holds_name_ = true;

  std::optional<ReplayEncoder> checkpoint_;
  bool is_second_checkpoint_ = false;
  Tick next_checkpoint_;
  bool is_pinned_ = false;

  std::size_t replay_size_ = 0;  ///< That the store is known to have.
  std::string unsent_replay_;    ///< What follows that.
  std::optional<Pending<std::string>> reading_;
  bool is_reading_due_ = true;
  bool is_replay_behind_ = true;
};

}  // namespace backstep
