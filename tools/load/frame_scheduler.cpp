#include "tools/load/frame_scheduler.hpp"

#include <algorithm>
#include <thread>

namespace backstep::cli {

FrameScheduler::FrameScheduler(std::size_t count, Duration period)
    : count_(count),
      group_size_(std::clamp<std::size_t>(count / 16, 8, SharedSocket::max_clients)),
      period_(period) {}

Expected<FrameScheduler> FrameScheduler::create(std::size_t count, const std::string& server,
                                                Duration period) {
  FrameScheduler scheduler(count, period);
  const std::optional<Address> address = Address::parse(server);
  if (count < least_to_share_sockets || !address || !SharedSocket::reaches(*address))
    return scheduler;
  for (std::size_t first = 0; first < count; first += scheduler.group_size_) {
    Expected<std::shared_ptr<SharedSocket>> socket = SharedSocket::open(*address);
    if (!socket) return socket.error();
    scheduler.sockets_.push_back(*std::move(socket));
  }
  return scheduler;
}

std::shared_ptr<Transport> FrameScheduler::transport_for(std::size_t client) {
  return sockets_.empty() ? nullptr : sockets_[client / group_size_]->add_client();
}

void FrameScheduler::run_frames(const std::function<void(std::size_t, Instant)>& run_frame) {
  // A scheduler that has fallen behind lets the time go.
  due_ = std::max<Instant>(due_ + period_, std::chrono::steady_clock::now() - period_);
  for (std::size_t first = 0; first < count_; first += group_size_) {
    const Instant at = due_ + period_ * std::int64_t(first) / std::int64_t(count_);
    std::this_thread::sleep_until(at);
    SharedSocket* const socket = sockets_.empty() ? nullptr : sockets_[first / group_size_].get();
    if (socket != nullptr) socket->collect();
    for (std::size_t i = first; i < std::min(first + group_size_, count_); ++i) run_frame(i, at);
    if (socket != nullptr) socket->flush();
  }
}

}  // namespace backstep::cli
