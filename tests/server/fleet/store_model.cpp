#include "tests/server/fleet/store_model.hpp"

#include <algorithm>
#include <stdexcept>

namespace backstep::testing {
namespace {

using std::chrono::milliseconds;

StoreReply number(auto value) { return {std::to_string(value)}; }

}  // namespace

std::vector<std::string> StoreModel::keys() const {
  std::vector<std::string> keys;
  for (const auto& [key, value] : values_) {
    if (value.expires > now_) keys.push_back(key);
  }
  return keys;
}

std::vector<std::string> StoreModel::keys_that_never_expire() const {
  std::vector<std::string> found = keys();
  std::erase_if(found, [this](const std::string& key) { return values_.at(key).expires != never; });
  return found;
}

StoreModel::Value* StoreModel::find(const std::string& key) {
  const auto found = values_.find(key);
  if (found == values_.end()) return nullptr;
  if (found->second.expires > now_) return &found->second;
  values_.erase(found);
  return nullptr;
}

StoreOutcome StoreModel::run(const Transaction& transaction, Instant now) {
  now_ = now;
  for (const auto& [key, expected] : transaction.conditions) {
    const Value* const value = find(key);
    if ((value != nullptr ? value->text : "") != expected)
      return Error{ErrorCode::refused, "changed"};
  }
  std::vector<StoreReply> replies;
  replies.reserve(transaction.commands.size());
  for (const Transaction::Command& command : transaction.commands)
    replies.push_back(execute(command));
  return replies;
}

StoreReply StoreModel::execute(const Transaction::Command& command) {
  const auto& [name, key, arguments] = command;
  Value* const value = find(key);
  if (name == "DEL") return number(values_.erase(key));
  if (name == "PTTL") {
    if (value == nullptr) return number(-2);
    return number(value->expires == never ? -1 : (value->expires - now_) / milliseconds{1});
  }
  if (name == "PEXPIRE") {
    if (value != nullptr) value->expires = now_ + milliseconds{std::stoll(arguments[0])};
    return number(value != nullptr ? 1 : 0);
  }
  if (name == "SREM") {
    const std::size_t removed = value != nullptr ? value->members.erase(arguments[0]) : 0;
    if (removed > 0 && value->members.empty()) values_.erase(key);
    return number(removed);
  }
  constexpr std::array<std::string_view, 5> writing{"SET", "APPEND", "SETRANGE", "SADD", "XADD"};
  if (std::ranges::count(writing, name) > 0) return write(name, values_[key], arguments);
  static const Value absent;
  return read(name, value != nullptr ? *value : absent, arguments);
}

StoreReply StoreModel::read(std::string_view name, const Value& value, const Arguments& arguments) {
  if (name == "GET") return {value.text};
  if (name == "STRLEN") return number(value.text.size());
  if (name == "GETRANGE") {
    const std::size_t first = std::min<std::size_t>(std::stoull(arguments[0]), value.text.size());
    return {value.text.substr(first, std::stoull(arguments[1]) + 1 - first)};
  }
  StoreReply reply;
  if (name == "SMEMBERS" || name == "SRANDMEMBER") {
    for (const std::string& member : value.members) reply.items.push_back({member});
    while (!arguments.empty() && reply.items.size() > std::stoull(arguments[0]))
      reply.items.erase(reply.items.begin() + random_.below(std::ssize(reply.items)));
    return reply;
  }
  if (name != "XRANGE") throw std::invalid_argument("the model lacks " + std::string(name));
  const std::string& after = arguments[0];
  auto entry = value.entries.upper_bound(
      {std::stoull(after.substr(1)), std::stoull(after.substr(after.find('-') + 1))});
  const std::size_t most = arguments.size() > 2 ? std::stoull(arguments[3]) : SIZE_MAX;
  for (; entry != value.entries.end() && reply.items.size() < most; ++entry) {
    const auto& [id, field] = *entry;
    const StoreReply pair{"", {{field.first}, {field.second}}};
    reply.items.push_back(
        {"", {{std::to_string(id.first) + '-' + std::to_string(id.second)}, pair}});
  }
  return reply;
}

StoreReply StoreModel::write(std::string_view name, Value& value, const Arguments& arguments) {
  if (name == "SET") {
    value = {.text = arguments[0], .expires = now_ + milliseconds{std::stoll(arguments[2])}};
    return {"OK"};
  }
  if (name == "SADD") return number(value.members.insert(arguments[0]).second ? 1 : 0);
  if (name == "XADD") {
    StreamId id{now_.time_since_epoch() / milliseconds{1}, 0};
    while (value.entries.contains(id)) ++id.second;
    value.entries[id] = {arguments[arguments.size() - 2], arguments.back()};
    return {std::to_string(id.first) + '-' + std::to_string(id.second)};
  }
  const std::size_t offset = name == "APPEND" ? value.text.size() : std::stoull(arguments[0]);
  value.text.resize(std::max(value.text.size(), offset + arguments.back().size()));
  value.text.replace(offset, arguments.back().size(), arguments.back());
  return number(value.text.size());
}

}  // namespace backstep::testing
