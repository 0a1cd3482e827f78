// A two-hour match of eight players in the synthetic game, in a real file. The argument is the size
// of its state.

#include <fstream>
#include <map>

#include <benchmark/benchmark.h>
#include <unistd.h>

#include "examples/synthetic/synthetic.hpp"
#include "replay/replay_player.hpp"
#include "tests/replay/scripted_match.hpp"

namespace backstep {
namespace {

constexpr Tick two_hours{2 * 3600 * 60};
constexpr std::int64_t flush_ticks = 15;

testing::ScriptedMatch new_match(std::int64_t state_size) {
  return {synthetic::game(), "state=" + std::to_string(state_size), 8};
}

class Recorded {
 public:
  explicit Recorded(std::int64_t state_size)
      : path_(std::filesystem::temp_directory_path() /
              ("backstep-" + std::to_string(getpid()) + "-" + std::to_string(state_size))) {
    testing::ScriptedMatch match = new_match(state_size);
    game_ = match.game();
    const Buffer bytes = match.record_all(two_hours, flush_ticks);
    std::ofstream(path_, std::ios::binary)
        .write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  }
  Recorded(const Recorded&) = delete;
  Recorded& operator=(const Recorded&) = delete;
  ~Recorded() { std::filesystem::remove(path_); }

  static const Recorded& of(const benchmark::State& state) {
    static std::map<std::int64_t, Recorded> all;
    return all.try_emplace(state.range(0), state.range(0)).first->second;
  }

  [[nodiscard]] ReplayPlayer open() const {
    return *ReplayPlayer::create(game_, *ReplayFile::open(path_));
  }

 private:
  std::filesystem::path path_;
  GameHandle game_;
};

void require(benchmark::State& state, const Expected<>& outcome) {
  if (!outcome) state.SkipWithError(outcome.error().message.c_str());
}

/// What verifying is compared with: the same match, played without a file.
void play_only(benchmark::State& state) {
  while (state.KeepRunning()) {
    testing::ScriptedMatch match = new_match(state.range(0));
    while (match.match().tick() < two_hours) match.step();
  }
}

void open_and_verify(benchmark::State& state) {
  const Recorded& recorded = Recorded::of(state);
  while (state.KeepRunning()) {
    ReplayPlayer player = recorded.open();
    require(state, verify(player));
    state.counters["file_MB"] = static_cast<double>(player.file().whole_size()) / 1e6;
  }
}

// Both are the last tick before a snapshot, which is the furthest from one.
constexpr Tick early{599};
constexpr Tick late = two_hours - 1;

void open_and_seek(benchmark::State& state, Tick tick) {
  const Recorded& recorded = Recorded::of(state);
  while (state.KeepRunning()) require(state, recorded.open().seek(tick));
}

void seek(benchmark::State& state, Tick tick) {
  ReplayPlayer player = Recorded::of(state).open();
  while (state.KeepRunning()) {
    require(state, player.seek(tick + 1));
    require(state, player.seek(tick));
  }
}

void state_sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(4 << 10)->Arg(64 << 10)->Unit(benchmark::kMillisecond);
}

BENCHMARK(play_only)->Apply(state_sizes);
BENCHMARK(open_and_verify)->Apply(state_sizes);
BENCHMARK_CAPTURE(open_and_seek, early, early)->Apply(state_sizes);
BENCHMARK_CAPTURE(open_and_seek, late, late)->Apply(state_sizes);
BENCHMARK_CAPTURE(seek, early, early)->Apply(state_sizes);
BENCHMARK_CAPTURE(seek, late, late)->Apply(state_sizes);

}  // namespace
}  // namespace backstep
