#include "server/fleet/mailbox.hpp"

namespace backstep {
namespace {

/// A room that is being handed over stands still for half of this, on average.
constexpr Duration eager_interval = std::chrono::milliseconds{4};
/// A backend that has sent one request is likely to send more, and each waits for a collection.
constexpr Duration alert_interval = std::chrono::milliseconds{20};
constexpr Duration alert_time = std::chrono::seconds{10};
constexpr Duration letter_lifetime = std::chrono::minutes{1};
constexpr const char* max_letters = "4096";

}  // namespace

void Mailbox::post(Transaction& transaction, ServerId server, const Letter& letter) const {
  const std::string key = services_->keys.mail(server);
  transaction.allow_when_full(key);
  transaction.add("XADD", key, "MAXLEN", "~", max_letters, "*", "letter", encode(letter));
  transaction.renew(key, letter_lifetime);
}

void Mailbox::ask(ServerId server, Letter::Body request, Duration patience, Answered answered,
                  Transaction transaction) {
  const std::uint64_t number = ++asked_;
  requests_[number] = {services_->now() + patience, std::move(answered)};
  post(transaction, server, {services_->self, number, std::move(request)});
  services_->store.submit_first(std::move(transaction),
                                [this, number](const StoreOutcome& outcome) {
                                  if (!outcome) settle(number, outcome.error());
                                });
}

void Mailbox::tell(ServerId server, Letter::Body body, std::uint64_t number) {
  Transaction transaction;
  post(transaction, server, {services_->self, number, std::move(body)});
  services_->store.submit_first(std::move(transaction));
}

void Mailbox::settle(std::uint64_t number, Expected<letter::Answer> answer) {
  if (const auto request = requests_.extract(number)) request.mapped().answered(std::move(answer));
}

void Mailbox::advance(bool expected) {
  const Instant now = services_->now();
  std::vector<std::uint64_t> overdue;
  for (const auto& [number, request] : requests_) {
    if (now >= request.give_up_at) overdue.push_back(number);
  }
  for (const std::uint64_t number : overdue)
    settle(number, Error{ErrorCode::unreachable, "the other server has not answered"});

  deadline_ = expected || !requests_.empty() ? collect_eagerly_at_ : collect_idly_at_;
  if (now >= deadline_ && !is_collecting_) collect();
  if (is_collecting_) deadline_ = now + sync_interval;
}

void Mailbox::collect() {
  is_collecting_ = true;
  const Instant now = services_->now();
  collect_idly_at_ = now + (now < alert_until_ ? alert_interval : sync_interval);
  Transaction reading;
  reading.add("XRANGE", services_->keys.mail(services_->self), '(' + cursor_, "+");
  services_->store.submit_first(std::move(reading), [this](const StoreOutcome& outcome) {
    is_collecting_ = false;
    collect_eagerly_at_ = services_->now() + (outcome ? eager_interval : sync_interval);
    if (!outcome) return;
    for (const StreamItem& item : stream_items(outcome->front())) {
      cursor_ = item.id;
      collect_idly_at_ = services_->now() + alert_interval;
      alert_until_ = services_->now() + alert_time;
      if (std::optional<Letter> letter = Letter::decode(item.value)) take(*std::move(letter));
    }
  });
}

void Mailbox::take(Letter letter) {
  const auto* const answer = std::get_if<letter::Answer>(&letter.body);
  if (answer == nullptr) return receive_(std::move(letter));
  settle(letter.number, answer->error ? Expected<letter::Answer>(*answer->error) : *answer);
}

}  // namespace backstep
