// What it takes to join a match late, to report a desync and to be repaired, for small and large
// states: the time that it lasts, the processor time on each side, and the worst frame.
//
// The game is `synthetic`, half of whose state does not compress. The link is the typical one,
// with 10 Mbit/s and 64 KiB of queue in each direction.

#include <climits>

#include "bench/stopwatch.hpp"
#include "bench/table.hpp"
#include "examples/synthetic/synthetic.hpp"
#include "tools/simulator/simulator.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

constexpr Impairment link = [] {
  Impairment narrow = links::typical;
  narrow.bits_per_second = 10'000'000;
  return narrow;
}();

/// How many times the client's build will skip a step of `faulty_tick`.
int faults = 0;
Tick faulty_tick;

GameHandle faulty_build() {
  BackstepGame table = synthetic::game();
  table.step = [](void* instance, BackstepFrame* frame) {
    if (frame->tick != faulty_tick.number || faults-- <= 0) synthetic::game().step(instance, frame);
  };
  return *LoadedGame::open(table);
}

/// In seconds.
struct Costs {
  double duration = 0;
  double client = 0;
  double server = 0;
  double longest_frame = 0;
};

/// A match with one player at a time, and stopwatches on both sides.
class Scene {
 public:
  explicit Scene(std::size_t size)
      : simulator_({.game = *LoadedGame::open(synthetic::game()),
                    .default_options = "state=" + std::to_string(size)},
                   1),
        step_time_(size / 10) {
    join();
  }

  Costs join() {
    if (client_ != nullptr) simulator_.remove_client(*client_);
    client_ = &simulator_.add_client(
        {.options = {.impairment = link}, .step_time = step_time_, .game = faulty_build()});
    return run_until([&] { return stats().inputs > stats().late_inputs && is_abreast(); });
  }

  Costs play(Duration duration) {
    return run_until([&, end = simulator_.now() + duration] { return simulator_.now() >= end; });
  }

  /// From just before it is found, until the server knows all and the client plays on rightly.
  Costs desync(int skipped_steps) {
    const std::uint64_t desyncs = stats().desyncs;
    faults = skipped_steps;
    faulty_tick = client_->core().follower()->predictor().head() + 1;
    run_until([&] { return simulator_.record().matches[0].last_tick() >= faulty_tick + 1; });
    return run_until(
        [&] { return stats().desyncs > desyncs && client_->core().settled() && is_abreast(); });
  }

 private:
  [[nodiscard]] ClientStats stats() const { return client_->core().stats(); }
  bool is_abreast() {
    return simulator_.record().matches[0].last_tick() - client_->confirmed() < 12;
  }

  Costs run_until(const std::function<bool()>& done) {
    Costs costs;
    Stopwatch client;
    Stopwatch all;
    client_->before_receiving = [&] { client.start(); };
    client_->after_frame = [&](ClientCore& /*core*/) {
      costs.longest_frame = std::max(costs.longest_frame, client.stop());
    };
    const Instant began = simulator_.now();
    all.start();
    if (!simulator_.run_until(done, 30s)) fail("The client did not recover.");
    costs.server = all.stop() - client.total();
    costs.client = client.total();
    costs.duration = backstep::seconds(simulator_.now() - began);
    return costs;
  }

  Simulator simulator_;
  Duration step_time_;  ///< What the client believes that a step takes: its state at 10 GB/s.
  SimulatedClient* client_ = nullptr;
};

void print_size(std::size_t size) {
  Scene scene(size);
  const Costs plain = scene.play(1s);
  const auto print = [&](const std::string& name, const Costs& costs, int round_trips) {
    const double least = round_trips * backstep::seconds(2 * link.delay) +
                         8 * (static_cast<double>(size) / 2) / link.bits_per_second;
    const double share = costs.duration / plain.duration;
    print_row({name + ": lasts", costs.duration}, {"round trips and bytes", least}, seconds);
    print_row({name + ": client's processor", costs.client},
              {"playing for as long", plain.client * share}, seconds);
    print_row({name + ": server's processor", costs.server},
              {"playing for as long", plain.server * share}, seconds);
    print_row({name + ": longest frame", costs.longest_frame},
              {"the mean frame", plain.client / 60}, seconds);
  };
  heading("Recovery, " + size_name(size));
  // The report and its answer, then the upload and its ack. The snapshot crosses them.
  print("desync report", scene.desync(1), 2);
  scene.play(500ms);
  print("report, and repair by snapshot", scene.desync(INT_MAX), 2);
  // Two for the handshake, one for the welcome and the state, one for the seat, one for an input.
  print("late join", scene.join(), 5);
}

}  // namespace
}  // namespace backstep::bench

int main() {
  for (const std::size_t size : {1 << 10, 64 << 10, 1 << 20, 16 << 20}) {
    backstep::bench::print_size(size);
  }
}
