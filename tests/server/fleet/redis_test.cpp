// The way to a real store, and the model that stands for one in the simulator.

#include <algorithm>
#include <csignal>

#include <gtest/gtest.h>

#include "server/fleet/redis/redis_connection.hpp"
#include "tests/server/fleet/store_model.hpp"
#include "tools/harness/redis_server.hpp"

namespace backstep::testing {
namespace {

using namespace std::chrono_literals;

RedisConnection connection_to(const std::string& url) {
  std::signal(SIGPIPE, SIG_IGN);
  return RedisConnection(*StoreUrl::parse(url));
}

StoreOutcome run_one(RedisConnection& connection, const Transaction& transaction) {
  return connection.run({&transaction, 1}).front();
}

Transaction setting(std::string key, std::string value) {
  Transaction transaction;
  transaction.set(std::move(key), std::move(value));
  return transaction;
}

TEST(StoreUrls, AreReadAsRedisCliReadsThem) {
  const auto parts_of = [](const std::string& text) {
    const StoreUrl url = *StoreUrl::parse(text);
    return url.user + '|' + url.password + '|' + url.host + '|' + std::to_string(url.port) + '|' +
           url.database;
  };
  EXPECT_EQ(parts_of("redis://store"), "||store|6379|");
  EXPECT_EQ(parts_of("valkey://[::1]:7000/"), "||::1|7000|");
  EXPECT_EQ(parts_of("redis://:p%2Fw@store:1/3"), "|p/w|store|1|3");
  EXPECT_EQ(parts_of("redis://secret@store"), "|secret|store|6379|");
  EXPECT_EQ(parts_of("redis://ada:secret@store"), "ada|secret|store|6379|");
}

TEST(StoreUrls, AreRefusedWithoutBeingQuoted) {
  for (const char* const text :
       {"store:6379", "redis://", "http://:secret@store", "rediss://:secret@store",
        "redis://:secret/1@store", "redis://:secret?@store", "redis://:secret@store:99999",
        "redis://store/secret", "redis://:secret%00@store"}) {
    const Expected<StoreUrl> url = StoreUrl::parse(text);
    ASSERT_FALSE(url) << text;
    EXPECT_TRUE(url.error().message.starts_with("--store"));
    EXPECT_EQ(url.error().message.find("secret"), std::string::npos);
  }
}

/// Without what depends on the clock or on chance: the ids of a stream, and the order of a set.
std::string describe(std::string_view command, const StoreReply& reply) {
  if (command == "XADD") return "an id";
  if (command == "PTTL") return reply.count() > 0 ? "some time" : reply.text;
  std::vector<std::string> parts;
  if (command == "XRANGE") {
    for (const StreamItem& item : stream_items(reply)) parts.push_back(item.value);
  } else {
    for (const StoreReply& item : reply.items) parts.push_back(item.text);
    std::ranges::sort(parts);
  }
  return reply.text + ::testing::PrintToString(parts);
}

Transaction random_transaction(Random& random) {
  const auto any = [&](const char* kind) { return kind + std::to_string(random.below(2)); };
  const auto bytes = [&] { return std::string(random.between(1, 3), "a\0\xff"[random.below(3)]); };
  const auto small = [&] { return std::to_string(random.below(4)); };
  Transaction it;
  if (random.below(4) == 0) it.expect(any("text"), random.below(2) == 0 ? "" : bytes());
  const std::array<std::function<void()>, 15> commands{
      [&] { it.get(any("text")); },
      [&] { it.set(any("text"), bytes()); },
      [&] { it.renew(any(random.below(2) == 0 ? "text" : "set")); },
      [&] { it.add("PTTL", any(random.below(2) == 0 ? "text" : "set")); },
      [&] { it.add("DEL", any(std::array{"text", "set", "stream"}[random.below(3)])); },
      [&] { it.add("APPEND", any("text"), bytes()); },
      [&] { it.add("SETRANGE", any("text"), small(), bytes()); },
      [&] { it.add("GETRANGE", any("text"), small(), "5"); },
      [&] { it.add("STRLEN", any("text")); },
      [&] { it.add("SADD", any("set"), small()); },
      [&] { it.add("SREM", any("set"), small()); },
      [&] { it.add("SMEMBERS", any("set")); },
      [&] { it.add("SRANDMEMBER", any("set"), "32"); },
      [&] { it.add("XADD", any("stream"), "MAXLEN", "~", "4096", "*", "field", bytes()); },
      [&] { it.add("XRANGE", any("stream"), "(0-0", "+", "COUNT", "3"); }};
  for (int count = random.below(4); count > 0; --count) commands[random.below(commands.size())]();
  return it;
}

TEST(Redis, AnswersAsTheModelDoes) {
  const RedisServer redis;
  RedisConnection connection = connection_to(redis.url());
  StoreModel model;
  Random random(1);
  std::vector<Transaction> batch(3000);
  for (Transaction& transaction : batch) transaction = random_transaction(random);
  const std::vector<StoreOutcome> outcomes = connection.run(batch);
  for (std::size_t i = 0; i < batch.size(); ++i) {
    const StoreOutcome modelled = model.run(batch[i], Instant{1h});
    ASSERT_EQ(bool(outcomes[i]), bool(modelled)) << i << outcomes[i].error().message;
    for (std::size_t j = 0; modelled && j < modelled->size(); ++j) {
      const std::string_view command = batch[i].commands[j].name;
      ASSERT_EQ(describe(command, (*outcomes[i])[j]), describe(command, (*modelled)[j])) << command;
    }
  }
}

TEST(Redis, TakesAPasswordAndNeverRepeatsIt) {
  const RedisServer redis(
      {"--requirepass", "open/sesame", "--user", "ada", "on", ">lovelace", "~*", "+@all"});
  for (const std::string login : {":open%2Fsesame@", "ada:lovelace@"}) {
    RedisConnection connection = connection_to("redis://" + login + redis.address() + "/2");
    EXPECT_TRUE(run_one(connection, setting("key", "value")));
  }
  const RedisServer without_auth({"--rename-command", "AUTH", ""});
  for (const RedisServer* const store : {&redis, &without_auth}) {
    RedisConnection connection =
        connection_to("redis://:" + std::string(200, 'x') + '@' + store->address());
    const StoreOutcome refused = run_one(connection, setting("key", "value"));
    ASSERT_FALSE(refused);
    EXPECT_EQ(refused.error().message.find("xxx"), std::string::npos) << refused.error().message;
  }
}

TEST(Redis, OnceFullStillRunsWhatBeginsWithoutNeedingMemory) {
  const RedisServer redis({"--maxmemory", "1"});
  RedisConnection connection = connection_to(redis.url());
  Transaction essential;
  essential.renew("anything");
  essential.set("result", "text");
  const std::vector<StoreOutcome> outcomes =
      connection.run(std::array{setting("ticks", "bytes"), essential});
  ASSERT_FALSE(outcomes[0]);
  EXPECT_EQ(outcomes[0].error().code, ErrorCode::limit_exceeded);
  EXPECT_TRUE(outcomes[1]);
}

TEST(Redis, IsGivenUpOnWhileItHangsOrIsGoneAndFoundAgain) {
  RedisServer redis;
  RedisConnection connection = connection_to(redis.url());
  const auto attempt = [&] { return run_one(connection, setting("key", "value")); };
  ASSERT_TRUE(attempt());
  redis.process().signal(SIGSTOP);
  EXPECT_EQ(attempt().error().code, ErrorCode::unreachable);
  redis.kill();
  EXPECT_EQ(attempt().error().code, ErrorCode::unreachable);
  redis.restart();
  EXPECT_TRUE(attempt());
}

}  // namespace
}  // namespace backstep::testing
