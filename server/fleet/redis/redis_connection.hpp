#pragma once

#include <memory>
#include <span>

#include "server/fleet/redis/store_url.hpp"
#include "server/fleet/store/transaction.hpp"

struct redisContext;  // NOLINT(readability-identifier-naming): it is hiredis's.

namespace backstep {

/// Runs transactions on Valkey or Redis. It blocks, connects whenever it has to, and is for one
/// thread, which must have SIGPIPE blocked. No error holds the password.
class RedisConnection {
 public:
  /// A store that makes no progress for this long is taken to be down.
  static constexpr Duration timeout = std::chrono::seconds{1};

  explicit RedisConnection(StoreUrl url) : url_(std::move(url)) {}

  /// In one round trip. It gives an outcome for each.
  std::vector<StoreOutcome> run(std::span<const Transaction> batch);

 private:
  struct Close {
    void operator()(redisContext* context) const;
  };

  Expected<> connect();
  void send(std::span<const std::string_view> words);
  void send(const Transaction& transaction);
  /// Nothing for nil. The error is `limit_exceeded` if the store is out of memory.
  Expected<std::optional<StoreReply>> receive();
  Expected<StoreReply> call(std::initializer_list<std::string_view> words);
  [[nodiscard]] Error failure(std::string why) const;

  StoreUrl url_;
  std::unique_ptr<redisContext, Close> context_;
  std::string script_id_;
};

}  // namespace backstep
