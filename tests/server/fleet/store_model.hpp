#pragma once

#include <map>
#include <set>

#include <backstep/math.hpp>

#include "server/fleet/store/transaction.hpp"

namespace backstep::testing {

/// As much of Redis as a fleet uses. A test holds it to the real one.
class StoreModel {
 public:
  /// `now` is also the time in a stream's ids.
  StoreOutcome run(const Transaction& transaction, Instant now);

  void wipe() { values_.clear(); }
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::vector<std::string> keys_that_never_expire() const;

 private:
  using StreamId = std::pair<std::uint64_t, std::uint64_t>;

  struct Value {
    std::string text;
    std::set<std::string> members;
    std::map<StreamId, std::pair<std::string, std::string>> entries;
    Instant expires = never;
  };

  using Arguments = std::vector<std::string>;

  Value* find(const std::string& key);
  StoreReply execute(const Transaction::Command& command);
  StoreReply read(std::string_view name, const Value& value, const Arguments& arguments);
  StoreReply write(std::string_view name, Value& value, const Arguments& arguments);

  std::map<std::string, Value> values_;
  Instant now_;
  Random random_{1};
};

}  // namespace backstep::testing
