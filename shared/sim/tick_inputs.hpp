#pragma once

#include <vector>

#include <backstep/game.h>
#include <backstep/types.hpp>

namespace backstep {

inline Bytes to_bytes(BackstepBytes bytes) { return {bytes.data, bytes.size}; }
inline BackstepBytes to_c(Bytes bytes) { return {bytes.data(), bytes.size()}; }

/// Every seat's input on one tick, and whether the seat is occupied and the input missing.
class SeatInputs {
 public:
  explicit SeatInputs(const BackstepGame& game) : game_(&game) {
    flags_.reserve(game.max_players);
    inputs_.reserve(std::size_t{game.max_players} * game.input_size);
  }

  /// One past the highest seat that has ever been occupied.
  [[nodiscard]] std::size_t seat_count() const { return flags_.size(); }

  [[nodiscard]] bool occupied(Seat seat) const { return has(seat, BACKSTEP_SEAT_OCCUPIED); }
  [[nodiscard]] bool missing(Seat seat) const { return has(seat, BACKSTEP_SEAT_MISSING); }

  [[nodiscard]] Bytes input(Seat seat) const {
    return {inputs_.data() + std::size_t{seat.index} * game_->input_size, game_->input_size};
  }
  MutableBytes input(Seat seat) {
    return {inputs_.data() + std::size_t{seat.index} * game_->input_size, game_->input_size};
  }

  [[nodiscard]] Bytes all_flags() const { return flags_; }
  [[nodiscard]] Bytes all_inputs() const { return inputs_; }

  /// Occupies or empties a seat. Either way its input becomes all zeros.
  void reset(Seat seat, bool occupied);
  void set(Seat seat, Bytes input, bool missing);
  void assign(Bytes flags, Bytes inputs);

  /// Becomes the guess for the next tick: the one rule by which the server fills in a missing
  /// input, clients predict, and a tick record leaves out what did not change.
  void predict();

  bool operator==(const SeatInputs&) const = default;

 private:
  [[nodiscard]] bool has(Seat seat, int flag) const {
    return seat.index < flags_.size() && (flags_[seat.index] & flag) != 0;
  }

  const BackstepGame* game_;
  Buffer flags_;
  Buffer inputs_;
};

/// What happens on a tick besides inputs. The payloads are views of someone else's bytes.
struct TickMessages {
  std::vector<BackstepLeave> leaves;
  std::vector<BackstepPlayer> joins;
  std::vector<BackstepCommand> commands;

  [[nodiscard]] bool empty() const { return leaves.empty() && joins.empty() && commands.empty(); }

  void clear() {
    leaves.clear();
    joins.clear();
    commands.clear();
  }
};

constexpr Seat seat_at(std::size_t index) { return {static_cast<std::uint8_t>(index)}; }

}  // namespace backstep
