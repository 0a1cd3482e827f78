// Forty minutes of `rts` in the simulator: neither its memory nor the cost of rejoining should
// grow.

#include "bench/table.hpp"
#include "tools/harness/long_match.hpp"

int main() {
  using namespace backstep;
  const auto samples = play_long_match("units=3000", std::chrono::minutes{40}, 10);
  if (samples.back().wrong_ticks > 0) bench::fail("A client confirmed a tick with a wrong hash.");

  bench::heading("rts, 8 players, bad link: the most in 40 minutes");
  const auto print = [&](const char* name, std::string_view unit, auto measure) {
    bench::print_row({name, measure(std::ranges::max(samples, {}, measure))},
                     {"at the start", measure(samples.front())}, unit);
  };
  print("heap of the server and all clients", "KiB",
        [](const MatchSample& sample) { return static_cast<double>(sample.heap_bytes >> 10); });
  print("time to rejoin", bench::seconds,
        [](const MatchSample& sample) { return seconds(sample.rejoin_time); });
  print("bytes to rejoin", "B",
        [](const MatchSample& sample) { return static_cast<double>(sample.rejoin_bytes); });
}
