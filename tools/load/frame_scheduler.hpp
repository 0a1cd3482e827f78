#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tools/load/shared_socket.hpp"

namespace backstep::cli {

/// Gives many clients their frames on one thread. Real players' frames are spread out in time, and
/// so are these: a group of neighbours at a time, at even steps through the period.
class FrameScheduler {
 public:
  /// From this many on, a group whose server is on this machine shares a socket.
  static constexpr std::size_t least_to_share_sockets = 256;

  /// `server` is as ClientOptions::server.
  static Expected<FrameScheduler> create(std::size_t count, const std::string& server,
                                         Duration period);

  /// Ask once for each client, in order. Null if it is to use a socket of its own.
  std::shared_ptr<Transport> transport_for(std::size_t client);

  /// Takes one period, and runs each client's frame once in it.
  void run_frames(const std::function<void(std::size_t client, Instant now)>& run_frame);

 private:
  FrameScheduler(std::size_t count, Duration period);

  std::size_t count_;
  std::size_t group_size_;
  Duration period_;
  Instant due_;
  std::vector<std::shared_ptr<SharedSocket>> sockets_;  ///< One for each group, or none.
};

}  // namespace backstep::cli
