#pragma once

#include <backstep/error.hpp>

#include "sim/match/tick_inputs.hpp"

// A tick record is a sealed tick in its one encoded form, which the server makes once and then
// steps, journals and sends. It holds the tick's messages, the seats whose input differs from the
// prediction, and those whose presence has changed; a tick without any is empty. Replays store
// records, so the format only ever grows at its end.

namespace backstep {

/// What the commands of one tick may add up to, counting `command_overhead` for each.
inline constexpr std::size_t max_tick_command_bytes = 32 << 10;
inline constexpr std::size_t command_overhead = 8;

/// Holds those commands, with every seat leaving, joining and changing all of its input at once.
inline constexpr std::size_t max_record_size = 128 << 10;

/// Refuses a command that no record could hold.
Expected<> check_command_size(Bytes payload);

/// Turns the last tick's inputs into what the next is expected to be, given its leaves and joins.
void expect_next(SeatInputs& inputs, const TickMessages& messages);

/// Encodes a tick into `out`, which is grown as needed. `expected` comes from expect_next().
Bytes write_record(const SeatInputs& expected, const SeatInputs& actual,
                   const TickMessages& messages, Buffer& out);

/// Advances `inputs` by one tick, and fills `messages` with views into `record`. Returns false,
/// with both left meaningless, if the record is not one that could follow these inputs.
[[nodiscard]] bool read_record(const BackstepGame& game, Bytes record, SeatInputs& inputs,
                               TickMessages& messages);

}  // namespace backstep
