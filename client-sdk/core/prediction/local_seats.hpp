#pragma once

#include <deque>
#include <optional>
#include <vector>

#include <backstep/client/reports.hpp>

#include "protocol/input_window.hpp"
#include "sim/game/guard.hpp"
#include "sim/game/loaded_game.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {

/// What this client's own players have done that the server has not yet sealed: their recent
/// inputs, and their commands until each has its receipt.
class LocalSeats {
 public:
  /// Both must outlive it.
  LocalSeats(const LoadedGame& game, Guard& guard) : game_(&game), guard_(&guard) {}

  /// Takes the seats of a Welcome. Unless `continued`, all that went before is written off.
  void take(PlayerId player, const std::vector<message::SeatGrant>& grants, bool continued);
  [[nodiscard]] std::span<const Seat> seats() const { return seats_; }

  /// Null for a spectator.
  InputSender* inputs() { return inputs_ ? &*inputs_ : nullptr; }
  /// Asks for the inputs of each tick up to `due` that can still matter.
  void sample(Tick due, InputSource& source);
  /// The tick that something done now belongs to.
  [[nodiscard]] Tick next_tick() const { return inputs_->newest() + 1; }

  /// Queues a command, for the caller to post.
  Expected<CommandId> queue(Seat seat, Bytes payload, Tick tick);
  /// All that wait for a receipt are to be posted again.
  void repost_commands();
  /// Offers the commands that have not been posted since the last Welcome, until one is refused.
  template <class Post>
  void post_commands(Post post) {
    if (!has_unposted_) return;
    for (Outbox& outbox : outboxes_) {
      for (; outbox.posted < outbox.waiting.size(); ++outbox.posted) {
        if (!post(outbox.waiting[outbox.posted].command)) return;
      }
    }
    has_unposted_ = false;
  }

  /// Puts this client's own inputs and commands into a prediction of `tick`, which is after the
  /// `confirmed` timeline, and follows predictions of all the ticks between. `after_hold` says that
  /// the tick before it holds the clock. The commands are views, good until the next
  /// note_confirmed().
  void predict(const Timeline& confirmed, Tick tick, bool after_hold, SeatInputs& inputs,
               TickMessages& messages);
  /// Whether a command waits that is in none of the predicted ticks up to `head`.
  [[nodiscard]] bool has_unpredicted_command(const Timeline& confirmed, Tick head) const;
  [[nodiscard]] bool has_waiting_command() const { return waiting_count_ > 0; }

  /// Gives receipts for the commands that have landed by now.
  void note_confirmed(const Timeline& confirmed);
  /// Gives up on all the others.
  void write_off_commands(Tick tick);

  /// Whether the seat has joined, as opposed to being promised.
  [[nodiscard]] bool has_joined(const Timeline& timeline, Seat seat) const {
    return timeline.inputs().occupied(seat) && timeline.player(seat) == player_;
  }

  void begin_update() { receipts_.clear(); }
  [[nodiscard]] std::span<const Receipt> receipts() const { return receipts_; }

 private:
  struct Waiting {
    CommandId id{};
    message::Command command;
    std::optional<Tick> predicted_at;

    [[nodiscard]] bool is_predicted(Tick confirmed, Tick head) const {
      return predicted_at > confirmed && predicted_at <= head;
    }
  };

  struct Outbox {
    std::deque<Waiting> waiting;
    std::size_t bytes = 0;
    std::size_t posted = 0;
    std::uint32_t next_sequence = 0;
  };

  void settle_first(Outbox& outbox, bool landed, Tick tick);

  const LoadedGame* game_;
  Guard* guard_;
  PlayerId player_{};
  std::vector<Seat> seats_;
  std::optional<InputSender> inputs_;
  Buffer sampled_;
  std::vector<Outbox> outboxes_;   ///< One for each of `seats_`.
  std::size_t waiting_count_ = 0;  ///< In all of them.
  bool has_unposted_ = false;
  std::uint64_t commands_queued_ = 0;
  std::vector<Receipt> receipts_;
};

}  // namespace backstep
