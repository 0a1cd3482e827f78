#pragma once

#include <optional>

#include "tools/harness/process.hpp"

namespace backstep::testing {

/// redis-server from the PATH, or the program that BACKSTEP_TEST_STORE names, on a free port of
/// loopback. It keeps nothing across a restart, unless the flags say so.
class RedisServer {
 public:
  explicit RedisServer(std::vector<std::string> flags = {});

  /// On the same port. It kills the last one first.
  void restart();
  void kill() { process_.reset(); }

  [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  [[nodiscard]] std::string url() const { return "redis://" + address(); }
  [[nodiscard]] Process& process() { return *process_; }
  /// What redis-cli prints for a command.
  [[nodiscard]] std::string call(const std::vector<std::string>& words) const;

 private:
  bool try_start();

  ScratchFolder folder_;
  std::vector<std::string> flags_;
  int port_ = 0;
  std::optional<Process> process_;
};

}  // namespace backstep::testing
