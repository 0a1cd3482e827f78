#pragma once

#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "protocol/messages.hpp"

namespace backstep {

/// The room messages that have come, each once, until an update gives them to the game.
class MessageInbox {
 public:
  /// Of those that wait for an update. Any more are dropped.
  static constexpr std::size_t max_waiting = 4096;

  void take(message::Delivery delivery);

  /// Replaces the messages of the last update by those that have come since.
  void publish() {
    published_.clear();
    published_.swap(waiting_);
  }
  [[nodiscard]] std::span<const RoomMessage> messages() const { return published_; }

 private:
  std::vector<RoomMessage> waiting_;
  std::vector<RoomMessage> published_;
  /// A client may claim any login, so the source counts only together with who the sender is.
  using Source = std::tuple<std::uint64_t, std::optional<PlayerId>, bool>;
  std::map<Source, std::uint32_t> last_sequence_;
};

}  // namespace backstep
