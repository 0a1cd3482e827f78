#pragma once

#include <vector>

#include <backstep/game.h>
#include <backstep/types.hpp>

namespace backstep {

inline Bytes to_bytes(BackstepBytes bytes) { return {bytes.data, bytes.size}; }
inline BackstepBytes to_c(Bytes bytes) { return {bytes.data(), bytes.size()}; }

/// Every seat's input on one tick, and its flags.
class SeatInputs {
 public:
  explicit SeatInputs(const BackstepGame& game) : game_(&game), input_size_(game.input_size) {
    bytes_.reserve(std::size_t{game.max_players} * (input_size_ + 1));
  }

  /// One past the highest seat that has ever been occupied.
  [[nodiscard]] std::size_t seat_count() const { return seat_count_; }

  [[nodiscard]] bool occupied(Seat seat) const { return has(seat, BACKSTEP_SEAT_OCCUPIED); }
  [[nodiscard]] bool missing(Seat seat) const { return has(seat, BACKSTEP_SEAT_MISSING); }
  [[nodiscard]] bool disconnected(Seat seat) const { return has(seat, BACKSTEP_SEAT_DISCONNECTED); }

  [[nodiscard]] Bytes input(Seat seat) const {
    return {bytes_.data() + std::size_t{seat.index} * input_size_, input_size_};
  }
  MutableBytes input(Seat seat) {
    return {bytes_.data() + std::size_t{seat.index} * input_size_, input_size_};
  }

  [[nodiscard]] Bytes all_flags() const { return bytes().last(seat_count_); }
  [[nodiscard]] Bytes all_inputs() const { return bytes().first(bytes_.size() - seat_count_); }
  /// Both, in one piece.
  [[nodiscard]] Bytes bytes() const { return bytes_; }

  /// Occupies or empties a seat. Either way its input becomes all zeros.
  void reset(Seat seat, bool occupied);
  void set(Seat seat, Bytes input, bool missing);
  /// Each is for an occupied seat, and leaves its input as it is.
  void set_missing(Seat seat, bool missing) { set_flag(seat, BACKSTEP_SEAT_MISSING, missing); }
  void set_disconnected(Seat seat, bool disconnected) {
    set_flag(seat, BACKSTEP_SEAT_DISCONNECTED, disconnected);
  }
  void assign(Bytes flags, Bytes inputs);

  /// Becomes the guess for the next tick: the one rule by which the server fills in a missing
  /// input, clients predict, and a tick record leaves out what did not change.
  void predict() {
    if (game_->predict_input != nullptr) predict_each();
  }

  bool operator==(const SeatInputs&) const = default;

 private:
  [[nodiscard]] bool has(Seat seat, int flag) const {
    return seat.index < seat_count_ && (all_flags()[seat.index] & flag) != 0;
  }
  std::uint8_t& flags(Seat seat) { return bytes_[bytes_.size() - seat_count_ + seat.index]; }
  void set_flag(Seat seat, int flag, bool value) {
    flags(seat) = static_cast<std::uint8_t>((flags(seat) & ~flag) | (value ? flag : 0));
  }
  void predict_each();

  const BackstepGame* game_;
  std::uint32_t input_size_;
  std::uint32_t seat_count_ = 0;
  Buffer bytes_;  ///< Each seat's input, then each seat's flags.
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
