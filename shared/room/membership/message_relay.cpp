#include "room/membership/message_relay.hpp"

#include <algorithm>

#include "room/membership/member.hpp"

namespace backstep {
namespace {

constexpr std::int64_t member_cost_per_second = 4 << 10;
constexpr std::int64_t backend_cost_per_second = 64 << 10;

/// No more is sent to a member with this much on its way, so the room's own messages get through.
constexpr std::size_t max_unacknowledged_bytes = 32 << 10;
constexpr Duration acknowledgement_check_interval = std::chrono::milliseconds{50};

/// Two seconds' worth may come at once, which is more than the largest message.
TokenBucket message_budget(std::int64_t cost_per_second) {
  return {Duration{std::chrono::seconds{1}} / cost_per_second, 2 * cost_per_second};
}

std::int64_t units_of(const message::Mail& mail) { return static_cast<std::int64_t>(mail.cost()); }

}  // namespace

void MessageRelay::Log::append(Entry entry) {
  cost += entry.cost;
  entries.push_back(std::move(entry));
  for (; cost > max_log_cost; ++first) {
    cost -= entries.front().cost;
    entries.pop_front();
  }
}

MessageRelay::MessageRelay(RoomServices& services)
    : services_(&services), backend_budget_(message_budget(backend_cost_per_second)) {}

MessageRelay::Mailbox* MessageRelay::find(const Member& member) {
  const auto found = mailboxes_.find({member.player(), member.audience()});
  return found != mailboxes_.end() ? &found->second : nullptr;
}

Duration MessageRelay::delay_for(const Member& member) const {
  return member.is_delayed() ? services_->settings.spectator_delay : Duration{};
}

void MessageRelay::enrol(const Member& member, bool was_here_before, Instant now) {
  Mailbox* mailbox = find(member);
  if (mailbox == nullptr) {
    // There is one for all who can be connected, and for as many who may come back.
    const std::size_t limit =
        2 * (services_->settings.max_spectators + services_->game->table().max_players);
    const auto last_served = [](const auto& entry) { return entry.second.last_served; };
    if (mailboxes_.size() >= limit)
      mailboxes_.erase(std::ranges::min_element(mailboxes_, {}, last_served));
    const std::pair key(member.player(), member.audience());
    mailbox =
        &mailboxes_.emplace(key, Mailbox{message_budget(member_cost_per_second)}).first->second;
  }
  mailbox->last_served = now;
  if (std::exchange(mailbox->login, member.login()) != member.login()) {
    mailbox->last_taken = 0;
    mailbox->arrived = {};
    if (logs_ && !was_here_before) {
      const auto first_after = [](const Log& log, Instant time) {
        const auto later = std::ranges::upper_bound(log.entries, time, {}, &Entry::time);
        return log.first + static_cast<std::uint64_t>(later - log.entries.begin());
      };
      mailbox->arrived = {first_after((*logs_)[live], now - delay_for(member)),
                          first_after((*logs_)[delayed_spectators], now)};
    }
  }
  mailbox->sent = mailbox->arrived;
}

Instant MessageRelay::collect(Member& member, Instant now) {
  if (member.next_mail() == nullptr) return never;
  Mailbox* const found = find(member);
  // Another copy of the game may have taken the player's place.
  if (found == nullptr || found->login != member.login()) return never;
  Mailbox& mailbox = *found;
  Instant next = never;
  bool took_any = false;
  while (const message::Mail* const waiting = member.next_mail()) {
    const bool is_new = waiting->sequence > mailbox.last_taken;
    if (is_new && !mailbox.budget.take(now, units_of(*waiting))) {
      next = mailbox.budget.available_at(units_of(*waiting));
      break;
    }
    took_any = true;
    message::Mail mail = member.take_mail();
    if (!is_new) continue;
    mailbox.last_taken = mail.sequence;
    append(member.is_delayed() ? delayed_spectators : live, member.login(),
           {member.player(), member.audience() == Audience::spectator}, std::move(mail), now);
  }
  if (took_any) member.post(message::MailReceipt{mailbox.last_taken}, now);
  return next;
}

Expected<> MessageRelay::take_from_backend(message::Mail mail, Instant now) {
  if (auto fits = check_mail(mail); !fits) return fits;
  if (!backend_budget_.take(now, units_of(mail)))
    return Error{ErrorCode::limit_exceeded, "the room is being sent messages too fast"};
  // Neither a login nor the room's number on an earlier server can be the same.
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
  if (backend_source_ == 0) backend_source_ = services_->entropy->draw<std::uint64_t>() | top_bit;
  mail.sequence = ++backend_sequence_;
  append(live, backend_source_, {}, std::move(mail), now);
  return {};
}

void MessageRelay::append(LogIndex log, std::uint64_t source, RoomMessage sent, message::Mail mail,
                          Instant now) {
  if (!logs_) logs_ = std::make_unique<std::array<Log, 2>>();
  const std::size_t cost = mail.cost();
  sent.is_private = !mail.to.empty();
  sent.payload = std::move(mail.payload);
  auto delivery = std::make_shared<const Buffer>(
      encode(message::Delivery{source, mail.sequence, std::move(sent)}));
  (*logs_)[log].append({now, cost, std::move(mail.to), std::move(delivery)});
}

Instant MessageRelay::deliver(Member& member, Instant now) {
  Mailbox* const found = find(member);
  if (found == nullptr) return never;
  Mailbox& mailbox = *found;
  mailbox.last_served = now;
  if (!logs_) return never;
  if (member.connection().unacknowledged_bytes(Lane::control) == 0) mailbox.arrived = mailbox.sent;
  Instant next = send_from(live, delay_for(member), mailbox, member, now);
  if (member.is_delayed())
    next = std::min(next, send_from(delayed_spectators, {}, mailbox, member, now));
  return mailbox.arrived == mailbox.sent ? next
                                         : std::min(next, now + acknowledgement_check_interval);
}

Instant MessageRelay::send_from(LogIndex index, Duration delay, Mailbox& mailbox, Member& member,
                                Instant now) {
  const Log& log = (*logs_)[index];
  std::uint64_t& sent = mailbox.sent[index];
  for (sent = std::max(sent, log.first); sent < log.first + log.entries.size(); ++sent) {
    const Entry& entry = log.entries[static_cast<std::size_t>(sent - log.first)];
    if (!entry.to.empty() && std::ranges::count(entry.to, member.player()) == 0) continue;
    if (now < entry.time + delay) return entry.time + delay;
    if (member.connection().unacknowledged_bytes(Lane::control) >= max_unacknowledged_bytes)
      return now + acknowledgement_check_interval;
    member.post(entry.delivery, now);
  }
  return never;
}

}  // namespace backstep
