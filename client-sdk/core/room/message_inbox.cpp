#include "client-sdk/core/room/message_inbox.hpp"

namespace backstep {

void MessageInbox::take(message::Delivery delivery) {
  // Logins rise, so the lowest source is the one that is least likely to be heard from again.
  constexpr std::size_t max_sources = 4096;
  if (last_sequence_.size() > max_sources) last_sequence_.erase(last_sequence_.begin());

  std::uint32_t& last =
      last_sequence_[{delivery.source, delivery.message.sender, delivery.message.from_spectator}];
  if (delivery.sequence <= last) return;
  last = delivery.sequence;
  if (waiting_.size() < max_waiting) waiting_.push_back(std::move(delivery.message));
}

}  // namespace backstep
