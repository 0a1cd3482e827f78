#include "server/fleet/redis/redis_connection.hpp"

#include <cerrno>

#include <hiredis/hiredis.h>

namespace backstep {
namespace {

/// KEYS has the conditions' keys, then the commands'. ARGV has the number of conditions and their
/// values, and then for each command the number of its arguments, its name and those.
constexpr std::string_view transaction_script = R"(
local conditions = tonumber(ARGV[1])
for i = 1, conditions do
  if (redis.call('GET', KEYS[i]) or '') ~= ARGV[i + 1] then return false end
end
local replies, at = {}, conditions + 2
for i = conditions + 1, #KEYS do
  local last = at + 1 + tonumber(ARGV[at])
  replies[i - conditions] = redis.call(ARGV[at + 1], KEYS[i], unpack(ARGV, at + 2, last))
  at = last + 1
end
return replies
)";

StoreReply convert(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_INTEGER) return {std::to_string(reply.integer)};
  StoreReply converted{reply.str != nullptr ? std::string(reply.str, reply.len) : ""};
  for (const redisReply* const item : std::span(reply.element, reply.elements))
    converted.items.push_back(convert(*item));
  return converted;
}

}  // namespace

void RedisConnection::Close::operator()(redisContext* context) const { redisFree(context); }

Error RedisConnection::failure(std::string why) const {
  // A store that does not know AUTH quotes its arguments, and perhaps only their start.
  if (why.find("unknown command") != std::string::npos)
    why = "it does not know a command that it must";
  if (!url_.password.empty() && why.find(url_.password) != std::string::npos)
    why = "it has refused";
  return {ErrorCode::unreachable,
          "the store at " + url_.host + ':' + std::to_string(url_.port) + ": " + why};
}

Expected<> RedisConnection::connect() {
  const timeval limit{timeout / std::chrono::seconds{1}, 0};
  context_.reset(redisConnectWithTimeout(url_.host.c_str(), url_.port, limit));
  if (!context_) return failure("out of memory");
  if (context_->err != 0 || redisSetTimeout(context_.get(), limit) != REDIS_OK)
    return failure(context_->errstr);

  Expected<StoreReply> done = StoreReply{};
  if (!url_.user.empty()) {
    done = call({"AUTH", url_.user, url_.password});
  } else if (!url_.password.empty()) {
    done = call({"AUTH", url_.password});
  }
  if (done && !url_.database.empty()) done = call({"SELECT", url_.database});
  if (done) done = call({"SCRIPT", "LOAD", transaction_script});
  if (!done) return done.error();
  script_id_ = done->text;
  return {};
}

void RedisConnection::send(std::span<const std::string_view> words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.data());
    sizes.push_back(word.size());
  }
  // If this fails, so does the next receive().
  redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), starts.data(),
                         sizes.data());
}

void RedisConnection::send(const Transaction& transaction) {
  const auto& [conditions, commands, reply_bytes] = transaction;
  std::deque<std::string> numbers;
  const auto number = [&numbers](std::size_t count) -> std::string_view {
    return numbers.emplace_back(std::to_string(count));
  };
  std::vector<std::string_view> words{"EVALSHA", script_id_,
                                      number(conditions.size() + commands.size())};
  for (const Transaction::Condition& condition : conditions) words.emplace_back(condition.key);
  for (const Transaction::Command& command : commands) words.emplace_back(command.key);
  words.push_back(number(conditions.size()));
  for (const Transaction::Condition& condition : conditions) words.emplace_back(condition.value);
  for (const Transaction::Command& command : commands) {
    words.insert(words.end(), {number(command.arguments.size()), command.name});
    words.insert(words.end(), command.arguments.begin(), command.arguments.end());
  }
  send(words);
}

Expected<std::optional<StoreReply>> RedisConnection::receive() {
  void* received = nullptr;
  if (redisGetReply(context_.get(), &received) != REDIS_OK) {
    const bool timed_out = context_->err == REDIS_ERR_IO && errno == EAGAIN;
    return failure(timed_out ? "no answer for a second" : context_->errstr);
  }
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> reply(
      static_cast<redisReply*>(received), freeReplyObject);
  if (reply->type == REDIS_REPLY_NIL) return {std::nullopt};
  StoreReply converted = convert(*reply);
  if (reply->type != REDIS_REPLY_ERROR) return {std::move(converted)};
  Error error = failure(converted.text);
  if (converted.text.find("OOM ") != std::string::npos) error.code = ErrorCode::limit_exceeded;
  return error;
}

Expected<StoreReply> RedisConnection::call(std::initializer_list<std::string_view> words) {
  send(words);
  const Expected<std::optional<StoreReply>> reply = receive();
  if (!reply) return Error{ErrorCode::unreachable, reply.error().message};
  return reply->value_or(StoreReply{});
}

std::vector<StoreOutcome> RedisConnection::run(std::span<const Transaction> batch) {
  std::vector<StoreOutcome> outcomes;
  const auto give_up = [&](const Error& why) {
    context_.reset();
    outcomes.resize(batch.size(), why);
    return std::move(outcomes);
  };
  if (const Expected<> connected = context_ ? Expected<>{} : connect(); !connected)
    return give_up(connected.error());
  for (const Transaction& transaction : batch) send(transaction);
  for (const Transaction& transaction : batch) {
    Expected<std::optional<StoreReply>> reply = receive();
    if (!reply && reply.error().code == ErrorCode::unreachable) return give_up(reply.error());
    if (!reply) {
      outcomes.emplace_back(reply.error());
    } else if (!*reply) {
      outcomes.emplace_back(Error{ErrorCode::refused, "the store has changed meanwhile"});
    } else if ((*reply)->items.size() == transaction.commands.size()) {
      outcomes.emplace_back(std::move((*reply)->items));
    } else {
      return give_up(failure("its answer makes no sense"));
    }
  }
  return outcomes;
}

}  // namespace backstep
