// Plays forty minutes of `rts` in the simulator, and prints its memory and how fast it is rejoined.

#include <cinttypes>
#include <cstdio>

#include "tests/examples/long_match.hpp"

int main() {
  using namespace backstep;
  std::printf("%6s %9s %10s %13s %11s\n", "tick", "heap KiB", "rejoin ms", "rejoin bytes",
              "wrong ticks");
  for (const MatchSample& sample : play_long_match("units=3000", std::chrono::minutes{40}, 10)) {
    std::printf("%6" PRId64 " %9" PRId64 " %10" PRId64 " %13" PRIu64 " %11zu\n", sample.tick.number,
                sample.heap_bytes >> 10, sample.rejoin_time / std::chrono::milliseconds{1},
                sample.rejoin_bytes, sample.wrong_ticks);
  }
}
