#include "room/sealing/command_queue.hpp"

#include "protocol/messages.hpp"
#include "sim/match/tick_record.hpp"

namespace backstep {
namespace {

/// A second's worth may land at once, and the largest command always can in the end.
TokenBucket budget_of(std::size_t bytes_per_second) {
  const auto rate = static_cast<std::int64_t>(std::max<std::size_t>(bytes_per_second, 1));
  return {Duration{std::chrono::seconds{1}} / rate,
          std::max<std::int64_t>(rate, BACKSTEP_MAX_COMMAND_SIZE + command_overhead)};
}

}  // namespace

CommandQueue::CommandQueue(std::uint8_t sender, std::size_t bytes_per_second)
    : sender_(sender), budget_(budget_of(bytes_per_second)) {}

bool CommandQueue::push(Tick earliest, Buffer payload) {
  const std::size_t cost = payload.size() + command_overhead;
  if (waiting_bytes_ + cost > max_waiting_command_bytes) return false;
  if (landed_ >= size()) {
    commands_.erase(commands_.begin(), commands_.begin() + static_cast<std::ptrdiff_t>(landed_));
    landed_ = 0;
  }
  waiting_bytes_ += cost;
  commands_.push_back({earliest, std::move(payload)});
  return true;
}

void CommandQueue::clear() {
  commands_.clear();
  landed_ = waiting_bytes_ = 0;
}

void CommandQueue::land(Tick tick, Instant now, std::size_t& space,
                        std::vector<BackstepCommand>& out) {
  for (; size() > 0; ++landed_) {
    const Command& command = commands_[landed_];
    const std::size_t cost = command.payload.size() + command_overhead;
    if (command.earliest > tick || cost > space) return;
    if (!budget_.take(now, static_cast<std::int64_t>(cost))) return;
    space -= cost;
    waiting_bytes_ -= cost;
    out.push_back({sender_, to_c(command.payload)});
  }
}

}  // namespace backstep
