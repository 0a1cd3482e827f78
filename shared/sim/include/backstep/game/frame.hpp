#pragma once

#include <chrono>
#include <optional>
#include <variant>

#include <backstep/game/parts.hpp>

namespace backstep {

/// A command, and who sent it.
template <class Command>
struct Sent {
  std::optional<Seat> seat;  ///< Nothing if it comes from the server itself.
  Command command;
};

/// What a step is given, and what it can ask for. Valid during that step.
template <class G>
class Frame {
 public:
  Frame(BackstepFrame& frame, const DataOf<G>& data, CacheOf<G>& cache)
      : frame_(&frame), data_(&data), cache_(&cache) {}

  [[nodiscard]] Tick tick() const { return {frame_->tick}; }

  /// Whether this step will be done again in full. Always false without `light_prediction`.
  [[nodiscard]] bool predicted() const { return frame_->predicted; }

  /// The occupied Seats, in order, after this tick's leaves and joins.
  [[nodiscard]] auto seats() const {
    return detail::converted<Seat>(frame_->seat_count, [this](std::size_t index, Seat& seat) {
      seat = {static_cast<std::uint8_t>(index)};
      return occupied(seat);
    });
  }

  [[nodiscard]] bool occupied(Seat seat) const { return has(seat, BACKSTEP_SEAT_OCCUPIED); }

  /// Whether the seat's input missed this tick, and was filled in by the server.
  [[nodiscard]] bool missing(Seat seat) const { return has(seat, BACKSTEP_SEAT_MISSING); }

  /// Whether the seat's player is there to play. It turns false a second after the server last
  /// heard them, though they keep the seat, and true once they are back and have loaded.
  [[nodiscard]] bool connected(Seat seat) const {
    return occupied(seat) && !has(seat, BACKSTEP_SEAT_DISCONNECTED);
  }

  /// For an empty seat, a default Input.
  [[nodiscard]] InputOf<G> input(Seat seat) const {
    using Input = InputOf<G>;
    if (!occupied(seat)) return {};
    return detail::unpack_input<Input>(frame_->inputs + seat.index * max_serialized_size<Input>);
  }

  /// Who left. Handle these first: a seat may be left and joined on one tick.
  [[nodiscard]] auto leaves() const {
    return detail::converted<Leave>(frame_->leave_count, [this](std::size_t index, Leave& leave) {
      leave = {Seat{frame_->leaves[index].seat}, LeaveReason{frame_->leaves[index].reason}};
      return true;
    });
  }

  /// The Players who joined.
  [[nodiscard]] auto joins() const { return detail::players(frame_->joins, frame_->join_count); }

  /// Each command as a Sent: the server's, then each seat's in the order sent. A command is well
  /// formed, but a player may have forged its values.
  [[nodiscard]] auto commands() const {
    using Item = Sent<CommandOf<G>>;
    return detail::converted<Item>(frame_->command_count, [this](std::size_t index, Item& item) {
      const BackstepCommand& sent = frame_->commands[index];
      item.seat = Seat{sent.seat};
      if (sent.seat == BACKSTEP_SERVER_SEAT) item.seat.reset();
      return deserialize({sent.payload.data, sent.payload.size}, item.command);
    });
  }

  [[nodiscard]] const DataOf<G>& data() const { return *data_; }

  /// Speeds a step up, but must never change its result: it is reset at any time, on any machine.
  [[nodiscard]] CacheOf<G>& cache() const { return *cache_; }

  /// Tells the presentation that something happened. Equal keys of one type within a few ticks of
  /// each other are the same event across a rollback, so make the key of who and what, not of
  /// when. A type with `static constexpr bool confirmed_only = true` is never predicted.
  template <class Happened>
  void emit(std::uint64_t key, const Happened& happened) {
    const EventOf<G> event = happened;
    const detail::Packed packed(event);
    BackstepEvent emitted{
        .type = 0, .key = key, .confirmed_only = false, .payload = packed.c_bytes()};
    if constexpr (requires { event.index(); }) {
      emitted.type = static_cast<std::uint32_t>(event.index());
    }
    if constexpr (requires { Happened::confirmed_only; }) {
      emitted.confirmed_only = Happened::confirmed_only;
    }
    frame_->emit(frame_, &emitted);
  }

  /// The seat's player leaves on the next tick, and cannot return to this match.
  void kick(Seat seat) { frame_->kick(frame_, seat.index); }

  /// Stops the clock. The next tick happens when there is a command, a join or a leave for it, or
  /// after `timeout` if one is given. The clock runs again once a step does not call this.
  void hold(std::chrono::milliseconds timeout = {}) {
    frame_->hold(frame_, static_cast<std::uint32_t>(timeout.count()));
  }

  /// Admits no new player for the rest of the match.
  void close_joins() { frame_->close_joins(frame_); }

  /// Makes this tick the match's last.
  void finish(const ResultOf<G>& result = {}) {
    frame_->finish(frame_, detail::Packed(result).c_bytes());
  }

 private:
  [[nodiscard]] bool has(Seat seat, int flag) const {
    return seat.index < frame_->seat_count && (frame_->seat_flags[seat.index] & flag) != 0;
  }

  BackstepFrame* frame_;
  const DataOf<G>* data_;
  CacheOf<G>* cache_;
};

/// What a game's `bot` is given for one decision. Valid during that call.
template <class G>
class Bot {
 public:
  Bot(BackstepBot& bot, const DataOf<G>& data) : bot_(&bot), data_(&data) {}

  [[nodiscard]] Seat seat() const { return {bot_->seat}; }
  [[nodiscard]] Tick tick() const { return {bot_->tick}; }
  /// Fresh random bits for each decision.
  [[nodiscard]] std::uint64_t seed() const { return bot_->seed; }
  [[nodiscard]] const DataOf<G>& data() const { return *data_; }

  [[nodiscard]] InputOf<G> last_input() const {
    return detail::unpack_input<InputOf<G>>(bot_->input);
  }

  void send(const CommandOf<G>& command) { bot_->send(bot_, detail::Packed(command).c_bytes()); }

 private:
  BackstepBot* bot_;
  const DataOf<G>* data_;
};

}  // namespace backstep
