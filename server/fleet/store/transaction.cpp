#include "server/fleet/store/transaction.hpp"

#include <algorithm>

#include "text/values.hpp"

namespace backstep {
namespace {

// What is urgent waits for one batch at most.
constexpr std::size_t max_batch_bytes = 1 << 20;
constexpr std::size_t max_batch_transactions = 512;

std::string milliseconds_text(Duration duration) {
  return std::to_string(duration / std::chrono::milliseconds{1});
}

}  // namespace

std::uint64_t StoreReply::count() const { return parse_number(text, 10).value_or(0); }

std::vector<StreamItem> stream_items(const StoreReply& reply) {
  std::vector<StreamItem> items;
  for (const StoreReply& entry : reply.items) {
    if (entry.items.size() == 2 && entry.items[1].items.size() >= 2)
      items.push_back({entry.items[0].text, entry.items[1].items[1].text});
  }
  return items;
}

void Transaction::set(std::string key, std::string value, Duration lifetime) {
  add("SET", std::move(key), std::move(value), "PX", milliseconds_text(lifetime));
}

void Transaction::renew(std::string key, Duration lifetime) {
  add("PEXPIRE", std::move(key), milliseconds_text(lifetime));
}

std::size_t Transaction::size() const {
  std::size_t total = 0;
  for (const auto& [key, value] : conditions) total += key.size() + value.size();
  for (const Command& command : commands) {
    total += command.key.size();
    for (const std::string& argument : command.arguments) total += argument.size();
  }
  return total;
}

void StoreQueue::submit(Transaction transaction, Done done) {
  waiting_.push_back({std::move(transaction), std::move(done)});
}

void StoreQueue::submit_first(Transaction transaction, Done done) {
  waiting_.insert(waiting_.begin() + static_cast<std::ptrdiff_t>(urgent_++),
                  {std::move(transaction), std::move(done)});
}

std::vector<Transaction> StoreQueue::take_batch() {
  std::vector<Transaction> batch;
  if (!out_.empty()) return batch;
  for (std::size_t bytes = 0;
       !waiting_.empty() && bytes < max_batch_bytes && batch.size() < max_batch_transactions;
       waiting_.pop_front()) {
    auto& [transaction, done] = waiting_.front();
    const std::size_t size = transaction.size();
    sent_bytes_ += size;
    bytes += size + transaction.reply_bytes;
    batch.push_back(std::move(transaction));
    out_.push_back(std::move(done));
  }
  urgent_ -= std::min(urgent_, batch.size());
  return batch;
}

void StoreQueue::finish_batch(std::vector<StoreOutcome> outcomes) {
  std::vector<Done> callbacks = std::exchange(out_, {});
  // Those that wait would each only find out the same, and slowly.
  if (const StoreOutcome& last = outcomes.back();
      !last && last.error().code == ErrorCode::unreachable) {
    for (Waiting& waiting : std::exchange(waiting_, {}))
      callbacks.push_back(std::move(waiting.done));
    outcomes.resize(callbacks.size(), Error(last.error()));
    urgent_ = 0;
  }
  for (std::size_t i = 0; i < callbacks.size(); ++i) {
    if (callbacks[i]) callbacks[i](std::move(outcomes[i]));
  }
}

}  // namespace backstep
