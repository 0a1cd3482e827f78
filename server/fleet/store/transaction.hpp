#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/error.hpp>
#include <backstep/types.hpp>

// All that a fleet asks of its store: to run a few of Redis's commands at once, if some keys still
// have the values that they were seen with. So the store holds none of the fleet's logic.

namespace backstep {

/// Nothing lasts longer in the store, unless it is renewed or says otherwise.
inline constexpr Duration store_lifetime = std::chrono::hours{24};

struct StoreReply {
  std::string text;  ///< Empty for nil; a number's decimal digits.
  std::vector<StoreReply> items;

  /// Zero unless it is a number above that.
  [[nodiscard]] std::uint64_t count() const;
};

/// An entry of a stream, with the value of its first field.
struct StreamItem {
  std::string id;
  std::string value;
};

/// Of the reply to XRANGE.
std::vector<StreamItem> stream_items(const StoreReply& reply);

struct Transaction {
  struct Condition {
    std::string key;
    std::string value;  ///< Empty for a key that does not exist.
  };

  struct Command {
    std::string_view name;  ///< A literal.
    std::string key;
    std::vector<std::string> arguments;
  };

  std::vector<Condition> conditions;
  std::vector<Command> commands;
  std::size_t reply_bytes = 0;  ///< If they are known to be many.

  void expect(std::string key, std::string value) {
    conditions.push_back({std::move(key), std::move(value)});
  }
  template <class... Arguments>
  void add(std::string_view name, std::string key, Arguments&&... arguments) {
    Command& command = commands.emplace_back(Command{name, std::move(key)});
    (command.arguments.emplace_back(std::forward<Arguments>(arguments)), ...);
  }
  void get(std::string key) { add("GET", std::move(key)); }
  void set(std::string key, std::string value, Duration lifetime = store_lifetime);
  /// The reply is 1 if the key exists.
  void renew(std::string key, Duration lifetime = store_lifetime);
  /// Has even a store that is out of memory run it. Such a store judges by the first write, so this
  /// renews a key, and must come before any other write.
  void allow_when_full(std::string key) { renew(std::move(key)); }

  /// Of its keys and values.
  [[nodiscard]] std::size_t size() const;
};

/// One reply for each command. The error is `refused` if a condition did not hold, and
/// `limit_exceeded` if the store is full; nothing was done then. After `unreachable`, the
/// transaction may have run, or may yet.
using StoreOutcome = Expected<std::vector<StoreReply>>;

/// Transactions on their way to the store. They go in batches, one at a time.
class StoreQueue {
 public:
  using Done = std::function<void(StoreOutcome)>;

  /// `done` is called from finish_batch(), unless it is empty.
  void submit(Transaction transaction, Done done = {});
  /// The same, ahead of those that wait: for what a lease or a player depends on.
  void submit_first(Transaction transaction, Done done = {});

  /// Empty while a batch is out, or nothing waits.
  std::vector<Transaction> take_batch();
  /// Takes an outcome for each transaction of the batch.
  void finish_batch(std::vector<StoreOutcome> outcomes);

  [[nodiscard]] std::uint64_t sent_bytes() const { return sent_bytes_; }

 private:
  struct Waiting {
    Transaction transaction;
    Done done;
  };

  std::deque<Waiting> waiting_;
  std::size_t urgent_ = 0;  ///< How many of the first.
  std::vector<Done> out_;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace backstep
