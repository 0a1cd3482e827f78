#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <backstep/game/parts.hpp>

#include "base/prefetch.hpp"
#include "protocol/messages.hpp"
#include "room/host/room_settings.hpp"
#include "room/sealing/command_queue.hpp"
#include "room/sealing/input_inbox.hpp"
#include "sim/match/timeline.hpp"

namespace backstep {

/// Owns a match's clock, and decides when the open tick is sealed and what goes into it.
///
/// A tick is sealed as soon as every punctual seat's input is in, which keeps rollbacks as shallow
/// as between peers; and at the latest a tolerance after it is due, so one bad link stalls nobody.
class Sealer {
 public:
  /// All three must outlive it. The timeline is to be advanced by each record that seal() gives.
  Sealer(const LoadedGame& game, const RoomSettings& settings, const Timeline& timeline);

  /// Connects the seats that are occupied, after the timeline has moved on without this sealer.
  void connect_occupied();
  /// Takes a seat's inputs and commands from now on, and forgets its commands that have not landed.
  void connect(Seat seat);
  /// Seats a connected player on the first tick that their inputs can make.
  void join(Seat seat, PlayerId player, Buffer trusted, Buffer profile, Instant now);
  void leave(Seat seat, LeaveReason reason);

  /// Whether a seat's player is there to play, for the ticks to say from now on.
  void set_present(Seat seat, bool present);

  /// Starts to load what offer_input() needs for a connected seat.
  void prefetch(Seat seat) const {
    backstep::prefetch(timeline_, timeline_ + 1);
    backstep::prefetch(&seats_[seat.index], &seats_[seat.index] + 1);
  }

  void offer_input(Seat seat, Tick tick, Bytes input, Instant now);
  /// Ignores a repeat. False if the command is out of sequence, or the seat's queue is full.
  bool offer_command(message::Command command);
  bool offer_server_command(Buffer payload);
  [[nodiscard]] std::size_t waiting_server_commands() const { return server_commands_.size(); }

  /// Runs the clock, with the open tick due at `due`.
  void run(Instant due);
  /// Stops the clock. A tick is then sealed only for a message, or at `until`.
  void hold(Instant until);
  /// Meaningful while the clock is held.
  [[nodiscard]] Instant held_until() const { return held_until_; }
  [[nodiscard]] bool running() const { return clock_ == Clock::running; }
  /// Changes whenever the clock is run or stopped.
  [[nodiscard]] std::uint32_t clock_version() const { return clock_version_; }

  [[nodiscard]] Tick open_tick() const { return timeline_->tick() + 1; }
  /// Meaningful while the clock runs.
  [[nodiscard]] Instant due(Tick tick) const {
    return origin_ + game_->duration_of(tick - origin_tick_);
  }
  [[nodiscard]] Instant last_chance() const { return due(open_tick()) + tolerance_; }

  /// When the open tick is to be sealed, unless something arrives first.
  [[nodiscard]] Instant seal_time() const;

  /// The open tick's record, valid until the next call.
  Bytes seal(Instant now);

 private:
  enum class Clock : std::uint8_t { unstarted, running, held };

  struct Joining {
    PlayerId player{};
    Buffer trusted;
    Buffer profile;
    Instant latest;  ///< From here on it joins even without inputs.
  };

  /// What a connected seat has sent that no tick has taken yet.
  struct SeatQueues {
    InputInbox inputs;
    CommandQueue commands;
    std::unique_ptr<Joining> joining;
  };

  struct SeatState {
    std::optional<SeatQueues> queues;
    std::optional<LeaveReason> leaving;
    bool absent = false;
  };

  [[nodiscard]] bool stays(Seat seat) const;
  [[nodiscard]] bool joins_now(const SeatQueues& queues) const;
  /// In the open tick.
  [[nodiscard]] bool takes_part(Seat seat) const;
  [[nodiscard]] bool has_messages() const;
  [[nodiscard]] bool is_woken_by_presence(Seat seat) const;
  void gather_leaves_and_joins();
  void gather_commands(Instant now);

  const LoadedGame* game_;
  const RoomSettings* settings_;
  const Timeline* timeline_;
  Duration period_;
  Duration tolerance_;

  Clock clock_ = Clock::unstarted;
  std::uint32_t clock_version_ = 0;
  Tick origin_tick_;
  Instant origin_;
  Instant held_until_ = never;
  Instant last_sealed_;

  std::vector<SeatState> seats_;
  /// Where seal_time() looks first: the seat that it last found missing usually still is.
  mutable std::size_t last_missing_ = 0;
  CommandQueue server_commands_;
  TickMessages messages_;
  SeatInputs expected_;
  SeatInputs actual_;
  Buffer record_;
};

}  // namespace backstep
