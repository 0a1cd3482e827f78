#include "tools/harness/redis_server.hpp"

#include <cstdlib>
#include <random>
#include <stdexcept>

namespace backstep::testing {

RedisServer::RedisServer(std::vector<std::string> flags) : flags_(std::move(flags)) {
  // It cannot pick a port itself. These are below those that the kernel hands out, so that none is
  // taken while it restarts.
  std::random_device random;
  for (int tries = 0; tries < 20; ++tries) {
    port_ = std::uniform_int_distribution(20'000, 30'000)(random);
    if (try_start()) return;
  }
  throw std::runtime_error("the store did not start: " + process_->output() + process_->errors());
}

bool RedisServer::try_start() {
  const char* const program = ::secure_getenv("BACKSTEP_TEST_STORE");
  std::vector<std::string> command{program != nullptr ? program : "redis-server",
                                   "--bind",
                                   "127.0.0.1",
                                   "--port",
                                   std::to_string(port_),
                                   "--dir",
                                   folder_.path(),
                                   "--save",
                                   ""};
  command.insert(command.end(), flags_.begin(), flags_.end());
  process_.emplace(std::move(command));
  return process_->await_line("Ready to accept connections").has_value();
}

void RedisServer::restart() {
  kill();
  if (!try_start())
    throw std::runtime_error("the store did not start again: " + process_->output());
}

std::string RedisServer::call(const std::vector<std::string>& words) const {
  std::vector<std::string> command{"redis-cli", "-p", std::to_string(port_)};
  command.insert(command.end(), words.begin(), words.end());
  Process client(std::move(command));
  if (client.wait() != 0) throw std::runtime_error("redis-cli failed: " + client.errors());
  return client.output();
}

}  // namespace backstep::testing
