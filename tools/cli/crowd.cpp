#include "tools/cli/crowd.hpp"

#include <algorithm>
#include <thread>

namespace backstep::cli {

Crowd::Crowd(std::size_t count, Duration period)
    : count_(count),
      squad_size_(std::clamp<std::size_t>(count / 16, 8, Switchboard::max_lines)),
      period_(period) {}

Expected<Crowd> Crowd::gather(std::size_t count, const std::string& server, Duration period) {
  Crowd crowd(count, period);
  const std::optional<Address> address = Address::parse(server);
  if (count < least_to_share_sockets || !address || !Switchboard::reaches(*address)) return crowd;
  for (std::size_t first = 0; first < count; first += crowd.squad_size_) {
    Expected<std::shared_ptr<Switchboard>> board = Switchboard::open(*address);
    if (!board) return board.error();
    crowd.boards_.push_back(*std::move(board));
  }
  return crowd;
}

std::shared_ptr<Transport> Crowd::transport_for(std::size_t client) {
  return boards_.empty() ? nullptr : boards_[client / squad_size_]->add_line();
}

void Crowd::run_frames(const std::function<void(std::size_t, Instant)>& run_frame) {
  // A crowd that has fallen behind lets the time go.
  due_ = std::max<Instant>(due_ + period_, std::chrono::steady_clock::now() - period_);
  for (std::size_t first = 0; first < count_; first += squad_size_) {
    const Instant at = due_ + period_ * std::int64_t(first) / std::int64_t(count_);
    std::this_thread::sleep_until(at);
    Switchboard* const board = boards_.empty() ? nullptr : boards_[first / squad_size_].get();
    if (board != nullptr) board->collect();
    for (std::size_t i = first; i < std::min(first + squad_size_, count_); ++i) run_frame(i, at);
    if (board != nullptr) board->flush();
  }
}

}  // namespace backstep::cli
