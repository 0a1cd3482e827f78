#include "client-sdk/core/room/message_outbox.hpp"

#include <algorithm>

namespace backstep {
namespace {

/// Long enough for the room to get a message through to every member whom it can reach.
constexpr Duration delivery_time = std::chrono::seconds{2};

}  // namespace

Expected<> MessageOutbox::queue(Bytes payload, std::span<const PlayerId> to) {
  message::Mail mail{last_sequence_ + 1, {to.begin(), to.end()}, {payload.begin(), payload.end()}};
  if (auto fits = check_mail(mail); !fits) return fits;
  std::size_t cost = mail.cost();
  for (const Kept& kept : kept_) cost += kept.mail.cost();
  if (cost > max_waiting_message_cost) {
    return Error{ErrorCode::limit_exceeded,
                 "too many of this client's messages are still on their way; send this one later"};
  }
  ++last_sequence_;
  kept_.push_back({std::move(mail)});
  return {};
}

void MessageOutbox::repost() {
  for (Kept& kept : kept_) {
    kept.is_posted = false;
    kept.safe_at = never;
  }
}

void MessageOutbox::acknowledge(message::MailReceipt receipt, Instant now) {
  for (Kept& kept : kept_) {
    if (kept.mail.sequence <= receipt.sequence)
      kept.safe_at = std::min(kept.safe_at, now + delivery_time);
  }
}

void MessageOutbox::do_flush(Connection& connection) {
  std::erase_if(kept_, [&](const Kept& kept) { return connection.last_heard() >= kept.safe_at; });
  for (Kept& kept : kept_) {
    kept.is_posted = kept.is_posted || connection.send(Lane::control, encode(kept.mail));
    if (!kept.is_posted) return;
  }
}

}  // namespace backstep
