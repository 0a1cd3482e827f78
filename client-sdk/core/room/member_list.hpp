#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "protocol/tick_packets.hpp"

namespace backstep {

/// Who is in the client's room. What the room says is shown to the game only by publish(), so the
/// game's view stands still between updates.
class MemberList {
 public:
  void apply(message::Presence change);
  void note(SeatRoundTrip round_trip);

  /// `cut_off` is the client's own player, while it has no word from the room.
  void publish(std::optional<PlayerId> cut_off);
  /// In the order of their first seats.
  [[nodiscard]] std::span<const RoomMember> members() const { return published_; }
  [[nodiscard]] std::uint32_t spectators() const { return published_spectators_; }

 private:
  std::optional<PlayerId> cut_off_;
  bool has_changed_ = false;
  bool has_new_round_trip_ = false;
  std::uint32_t spectators_ = 0;
  std::uint32_t published_spectators_ = 0;
  std::vector<RoomMember> newest_;
  std::vector<RoomMember> published_;
  std::array<std::uint16_t, BACKSTEP_MAX_PLAYERS> round_trips_{};  ///< By seat.
};

}  // namespace backstep
