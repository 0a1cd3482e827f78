#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include <backstep/types.hpp>

namespace backstep {

/// What is to be delivered somewhere, and when. Each item is tried again, less and less often, for
/// as long as it fails; so one that is always refused holds up no other.
template <class Item>
class RetryQueue {
 public:
  struct Attempt {
    Item item;
    int failures = 0;
  };

  /// Those that have never been tried go first, in order.
  void add(Item item) { waiting_.emplace(Instant::min(), Attempt{std::move(item)}); }

  /// One that is due, if any.
  std::optional<Attempt> take(Instant now) {
    if (deadline() > now) return std::nullopt;
    return std::move(waiting_.extract(waiting_.begin()).mapped());
  }

  void failed(Attempt attempt, Instant now) {
    constexpr int most_doublings = 8;
    const Duration wait =
        is_hurried_ ? first_retry : std::min(first_retry * (1 << attempt.failures), longest_retry);
    attempt.failures = std::min(attempt.failures + 1, most_doublings);
    waiting_.emplace(now + wait, std::move(attempt));
    paused_until_ = now + pause;
  }

  /// When take() will next have one.
  [[nodiscard]] Instant deadline() const {
    return waiting_.empty() ? never : std::max(waiting_.begin()->first, paused_until_);
  }

  /// From now on waits little between tries, for a server that is about to stop.
  void hurry() {
    if (std::exchange(is_hurried_, true)) return;
    for (auto& [due, attempt] : std::exchange(waiting_, {}))
      waiting_.emplace(Instant::min(), std::move(attempt));
  }

 private:
  static constexpr Duration first_retry = std::chrono::milliseconds{250};
  static constexpr Duration longest_retry = std::chrono::seconds{30};
  /// After any failure, so that a service that is down gets few calls however many items wait.
  static constexpr Duration pause = std::chrono::milliseconds{50};

  std::multimap<Instant, Attempt> waiting_;  ///< By when each is due.
  Instant paused_until_ = Instant::min();
  bool is_hurried_ = false;
};

}  // namespace backstep
