// What a room that goes wrong costs 250 healthy ones, and what the processes that contain it cost.
// The server is the real program with its defaults, and all times but the last are wall time.

#include <algorithm>
#include <thread>

#include "bench/programs/busy_server.hpp"
#include "bench/programs/spread.hpp"
#include "tools/harness/wild/wild_player.hpp"

namespace backstep::bench {
namespace {

using namespace std::chrono_literals;

/// A room of one player, which goes wrong as tools/harness/wild/wild.hpp describes.
struct Misdeed {
  std::string options;
  /// The event that the log has once the server has dealt with it.
  std::string settled_by = "game_failed";
  std::optional<GameCall> poisons;
};

void commit(BusyServer& server, const Misdeed& misdeed) {
  static int count = 0;
  const std::string room = "wild-" + std::to_string(++count);
  const std::size_t before = server.lines_of(misdeed.settled_by).size();
  testing::WildPlayer player(
      {.server = server.address(), .room = room, .match_options = misdeed.options});
  for (int second = 0; server.lines_of(misdeed.settled_by).size() == before; ++second) {
    if (second == 60) fail("The server has not dealt with " + misdeed.options);
    for (int frame = 0; frame < 60; ++frame) {
      player.play_frame();
      if (player.match_end() != nullptr) player.leave();
      std::this_thread::sleep_for(16ms);
    }
    player.poisons = misdeed.poisons;
    // Only an input that is late is merged.
    if (misdeed.poisons == GameCall::merge_input)
      player.set_impairment({.delay = 100ms, .jitter = 50ms});
  }
  std::this_thread::sleep_for(2s);
}

/// The rows of the bots on the typical link, once the misdeeds have been committed in turn.
std::vector<Json> play_beside(const std::vector<Misdeed>& misdeeds, const Words& flags = {}) {
  BusyServer server(flags);
  for (const Misdeed& misdeed : misdeeds) commit(server, misdeed);
  return server.finish();
}

std::vector<Misdeed> crash_in_each_call() {
  std::vector<Misdeed> misdeeds;
  for (const std::string call : {"load_data", "create", "state_capacity", "start"})
    misdeeds.push_back({"wild=crash,in=" + call});
  misdeeds.push_back({"wild=crash,at=20,in=save"});
  for (const GameCall call :
       {GameCall::check_input, GameCall::predict_input, GameCall::merge_input})
    misdeeds.push_back({.poisons = call});
  for (const std::string call : {"destroy", "free_data"})
    misdeeds.push_back({"ticks=20,wild=crash,in=" + call, "worker_lost"});
  return misdeeds;
}

void print_recovery() {
  const Figure after_a_crash{"target", 0.5};
  const Misdeed crash{"wild=crash,at=20"};
  heading("A healthy player's longest wait for a confirmed tick, on the typical link");
  print_pauses("nothing goes wrong", play_beside({}), after_a_crash);
  print_pauses("a step crashes", play_beside({crash}), after_a_crash);

  std::vector<Json> beside = play_beside({crash}, {"--threads=2"});
  const auto others =
      std::ranges::partition(beside, [](const Json& bot) { return bot.at("reconnects") != 0; });
  print_pauses("the same with two workers, on its own", {beside.begin(), others.begin()},
               after_a_crash);
  print_pauses("on the other", {others.begin(), others.end()}, after_a_crash);

  print_pauses("ten other calls crash in turn", play_beside(crash_in_each_call()), after_a_crash);
  print_pauses("a step loops for ever", play_beside({{"wild=loop,at=20"}}), {"target", 1.5});
  print_pauses("a step leaks", play_beside({{"wild=leak,at=20"}}, {"--memory-limit=2GiB"}),
               after_a_crash);
  print_pauses("a step writes over others' states",
               play_beside({{"wild=scribble,ticks=60", "state_restored"}}), after_a_crash);
  print_pauses("a step makes others crash", play_beside({{"wild=smash,at=20"}}), after_a_crash);

  heading("A healthy player's stalled frames, in all");
  print_stalls("a step takes 50 ms", play_beside({{"wild=crawl,at=20", "room_slow"}}),
               {"target", 1});
}

void print_cost() {
  heading("Processor time for one player's tick, the best of 12 readings");
  // In turns, so that both meet the same noise.
  std::array best{1.0, 1.0};
  for (std::size_t turn = 0; turn < 6; ++turn) {
    BusyServer server(turn % 2 == 0 ? Words{} : Words{"--in-process"});
    for (int reading = 0; reading < 4; ++reading)
      best.at(turn % 2) = std::min(best.at(turn % 2), server.seconds_per_player_tick(2s));
    server.finish();
  }
  print_row({"with worker processes", best[0]}, {"with threads", best[1]}, seconds);
}

}  // namespace
}  // namespace backstep::bench

int main() {
  backstep::bench::print_recovery();
  backstep::bench::print_cost();
}
