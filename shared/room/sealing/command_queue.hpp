#pragma once

#include <vector>

#include "base/token_bucket.hpp"
#include "sim/match/tick_inputs.hpp"

namespace backstep {

/// One sender's commands on their way into ticks: in order, and no faster than its budget.
class CommandQueue {
 public:
  CommandQueue(std::uint8_t sender, std::size_t bytes_per_second);

  /// False, with nothing queued, past `max_waiting_command_bytes`.
  bool push(Tick earliest, Buffer payload);

  /// How many have yet to be given to a tick.
  [[nodiscard]] std::size_t size() const { return commands_.size() - landed_; }
  void clear();

  /// Adds those that may land on `tick` to `out`, while they fit in `space`, which shrinks. The
  /// payloads stay valid until the queue is next changed.
  void land(Tick tick, Instant now, std::size_t& space, std::vector<BackstepCommand>& out);

 private:
  struct Command {
    Tick earliest;
    Buffer payload;
  };

  std::uint8_t sender_;
  TokenBucket budget_;
  std::vector<Command> commands_;
  std::size_t landed_ = 0;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace backstep
