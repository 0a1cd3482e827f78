#include "bench/sdk/stage.hpp"

#include <algorithm>

#include "base/copy_bytes.hpp"
#include "bench/stopwatch.hpp"
#include "bench/table.hpp"
#include "tools/harness/heap/heap.hpp"

namespace {

thread_local const backstep::Simulator* timekeeper = nullptr;

}  // namespace

// A Session reads the clock itself, so this program replaces the clock. It reads the real one in
// any case, as that is part of a frame's cost.
std::chrono::steady_clock::time_point std::chrono::steady_clock::now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  if (timekeeper != nullptr) return timekeeper->now();
  return time_point(seconds{time.tv_sec} + nanoseconds{time.tv_nsec});
}

namespace backstep::bench {

class Stage::Tunnel final : public Transport {
 public:
  explicit Tunnel(Tray& tray) : tray_(&tray) {}

  void send(Bytes datagram) override { tray_->out.push({}, datagram, {}); }
  std::size_t receive(MutableBytes buffer) override {
    const std::optional<Datagram> datagram = tray_->in.pop({});
    if (!datagram) return 0;
    copy_bytes(datagram->bytes, buffer);
    return datagram->bytes.size();
  }

 private:
  Tray* tray_;
};

struct Stage::Player {
  ImpairedLink up;
  ImpairedLink down;
  Random random;
  GameLoop loop;
  std::array<std::uint8_t, sizeof(std::uint64_t)> controls{};
};

Stage::Stage(const BackstepGame& game, std::string match_options)
    : game_(*LoadedGame::open(game)),
      simulator_({.game = game_,
                  .admission = {.check_servers = false},
                  .default_options = std::move(match_options)},
                 1) {
  timekeeper = &simulator_;
  simulator_.record().keep_records = false;
  simulator_.on_stray = [this](const Address& to, Bytes datagram) {
    players_.at(to)->down.push({}, datagram, simulator_.now());
  };
  // The tray grows now, so as not to count among a frame's allocations.
  for (ImpairedLink* const link : {&tray_.in, &tray_.out}) {
    for (int i = 0; i < 64; ++i) link->push({}, {}, {});
    while (link->pop({})) continue;
  }
}

Stage::~Stage() { timekeeper = nullptr; }

void Stage::add_player(const Interface& interface, ClientOptions options, const Impairment& link) {
  const std::uint64_t seed = 2 * players_.size();
  options.transport = std::make_shared<Tunnel>(tray_);
  players_[simulator_.fresh_address()] = std::make_unique<Player>(Player{
      {link, seed}, {link, seed + 1}, Random(seed), interface(game_->table(), std::move(options))});
}

void Stage::add_opponent(InputStyle inputs) {
  simulator_.add_client({.options = {.play = {.max_prediction = {}}}, .inputs = inputs});
}

void Stage::settle() {
  for (int frame = 0; play(1).depths.size() < players_.size(); ++frame) {
    if (frame == 3600) fail("The clients did not begin to play within a minute.");
  }
  play(120);
}

Frames Stage::play(int frames) {
  Frames played;
  Stopwatch stopwatch;
  for (int frame = 0; frame < frames; ++frame) {
    const Instant now = simulator_.now();
    for (const auto& [address, player] : players_) {
      while (const auto datagram = player->down.pop(now)) tray_.in.push({}, datagram->bytes, {});
      vary_input(InputStyle::digital, player->random, player->controls);

      const std::uint64_t allocations = testing::heap_allocations();
      stopwatch.start();
      const auto depth = player->loop(std::bit_cast<std::uint64_t>(player->controls));
      stopwatch.stop();
      played.allocations += testing::heap_allocations() - allocations;
      if (depth) played.depths.push_back(*depth);

      while (const auto datagram = tray_.out.pop({})) player->up.push({}, datagram->bytes, now);
    }
    for (const auto& [address, player] : players_) {
      while (const auto datagram = player->up.pop(now)) simulator_.inject(address, datagram->bytes);
    }
    simulator_.run_for(game_->duration_of(1));
  }
  played.seconds = stopwatch.total() / frames / static_cast<double>(players_.size());
  return played;
}

}  // namespace backstep::bench
