#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <backstep/server.hpp>

namespace backstep {

/// A server's part in an Agones fleet, as docs/deployment.md describes it. It talks to the SDK's
/// sidecar, on a port of this machine, from a thread of its own.
class Agones {
 public:
  /// Takes an event for the log, whose name is a literal, and what went wrong if anything did.
  using Notify = std::function<void(std::string_view event, const std::string& error)>;

  /// The addresses that tokens must name. The sidecar may start later than the server, and learn
  /// them later still, so this waits for as long as `patience`.
  static Expected<std::vector<std::string>> public_addresses(
      std::uint16_t port, Duration patience = std::chrono::seconds{30});

  /// Says that the server is ready, and then reports its `status` every `interval`.
  Agones(std::uint16_t port, std::function<Expected<ServerStatus>()> status, Notify notify,
         Duration interval = std::chrono::seconds{2});
  /// Says that the server has shut down.
  ~Agones();

  /// For a change of status that should not wait for the next report.
  void report_now();

 private:
  /// False once it is to stop.
  bool await_turn(Duration interval);

  std::mutex mutex_;
  std::condition_variable wake_;
  bool is_woken_ = false;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace backstep
