#pragma once

#include <functional>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include <backstep/server.hpp>

#include "server/log.hpp"

namespace backstep {

/// A server's part in an Agones fleet, as docs/deployment.md describes it. It talks to the SDK's
/// sidecar, on a port of this machine, from a thread of its own.
class Agones {
 public:
  /// The addresses that tokens must name. The sidecar may start later than the server, and learn
  /// them later still, so this waits for as long as `patience`.
  static Expected<std::vector<std::string>> public_addresses(
      std::uint16_t port, Duration patience = std::chrono::seconds{30});

  /// Says that the server is ready, and then reports its `status` every `interval`.
  Agones(std::uint16_t port, std::function<Expected<ServerStatus>()> status, Log& log,
         Duration interval = std::chrono::seconds{2});
  /// Says that the server has shut down.
  ~Agones();

 private:
  std::promise<void> stop_;
  std::thread thread_;
};

}  // namespace backstep
