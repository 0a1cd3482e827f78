#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/cli/switchboard.hpp"

namespace backstep::cli {

/// Gives many clients their frames on one thread. Real players' frames are spread out in time, and
/// so are these: a squad of neighbours at a time, at even steps through the period.
class Crowd {
 public:
  /// From this many on, a squad whose server is on this machine shares a socket.
  static constexpr std::size_t least_to_share_sockets = 256;

  /// `server` is as ClientOptions::server.
  static Expected<Crowd> gather(std::size_t count, const std::string& server, Duration period);

  /// Ask once for each client, in order. Null if it is to use a socket of its own.
  std::shared_ptr<Transport> transport_for(std::size_t client);

  /// Takes one period, and runs each client's frame once in it.
  void run_frames(const std::function<void(std::size_t client, Instant now)>& run_frame);

 private:
  Crowd(std::size_t count, Duration period);

  std::size_t count_;
  std::size_t squad_size_;
  Duration period_;
  Instant due_;
  std::vector<std::shared_ptr<Switchboard>> boards_;  ///< One for each squad, or none.
};

}  // namespace backstep::cli
