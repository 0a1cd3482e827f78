#include "bench/server/loaded_server.hpp"

#include <csignal>
#include <thread>

#include "bench/clock.hpp"
#include "bench/require.hpp"
#include "tools/harness/metrics_page.hpp"

namespace backstep::bench {
namespace {

using testing::metric_on;

struct Moment {
  Moment(const Server& server, const testing::Process& bots) : metrics(require(server.metrics())) {
    clockid_t clock{};
    clock_getcpuclockid(bots.id(), &clock);
    bots_processor = seconds_on(clock);
  }

  std::string metrics;
  double time = seconds_on(CLOCK_MONOTONIC);
  double processor = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  double bots_processor = 0;
};

}  // namespace

LoadedServer::LoadedServer(const Load& load) {
  run_on(load.cores);
  server_ = require(Server::start(*load.game, {.listen = "127.0.0.1:0",
                                               .http = "127.0.0.1:0",
                                               .data_dir = folder_.path(),
                                               .match_options = load.match_options,
                                               .threads = load.workers,
                                               .log = [](std::string_view /*line*/) {}}));
  run_on(Cores::loading);

  std::vector<std::string> command{testing::built_program("backstep"),
                                   "bot",
                                   "--game=synthetic",
                                   "--json",
                                   "--server=" + server_->address(),
                                   "--count=" + std::to_string(load.players),
                                   "--rooms=" + std::to_string(load.players / load.room_size),
                                   "--link"};
  command.insert(command.end(), load.on_typical_links, "typical");
  command.emplace_back("rtt=0");
  bots_.emplace(std::move(command));
  std::this_thread::sleep_for(load.warm_up);
  if (require(server_->status()).connections != load.players)
    fail("Not all of the bots have joined.");
}

LoadedServer::~LoadedServer() {
  bots_->signal(SIGINT);
  if (bots_->wait() != 0) fail(bots_->errors());
}

LoadedServer::Reading LoadedServer::read(Duration length) {
  const Moment before(*server_, *bots_);
  std::this_thread::sleep_for(length);
  const Moment after(*server_, *bots_);
  const auto gain = [&](const std::string& name) {
    return metric_on(after.metrics, name) - metric_on(before.metrics, name);
  };
  const double time = after.time - before.time;
  const double processor = after.processor - before.processor;
  const double ticks = gain("tick_lateness_seconds_count");
  const double datagrams = gain("datagrams_received_total") + gain("datagrams_sent_total");
  return {.ticks_per_second = ticks / time,
          .seconds_per_player_tick = processor / gain("inputs_total"),
          .core_share = processor / time,
          .bots_core_share = (after.bots_processor - before.bots_processor) / time,
          .datagram_size = (gain("received_bytes_total") + gain("sent_bytes_total")) / datagrams,
          .datagrams_per_player_tick = datagrams / 2 / gain("inputs_total"),
          .late_inputs = gain("late_inputs_total") / gain("inputs_total"),
          .late_ticks = 1 - gain(R"(tick_lateness_seconds_bucket{le="0.004096"})") / ticks};
}

}  // namespace backstep::bench
