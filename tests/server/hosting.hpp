#pragma once

#include <deque>
#include <mutex>
#include <thread>

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <backstep/client.hpp>
#include <backstep/server.hpp>

#include "replay/replay_player.hpp"
#include "tests/server/trial.hpp"
#include "text/values.hpp"
#include "tools/harness/metrics_page.hpp"
#include "tools/harness/process.hpp"

namespace backstep::testing {

using Json = nlohmann::json;

inline const Buffer finish_order{'f'};
inline const Buffer fail_order{'t'};

inline std::uint64_t match_of(const Json& line) {
  return parse_number(line.at("match").get<std::string>(), 16).value();
}

/// A server in the test's own process, and clients that reach it over loopback.
class Hosting : public ::testing::Test {
 protected:
  using Player = Client<Trial>;

  /// A second start is on the same address.
  void start(const BackstepGame& game = game_table<Trial>()) {
    Expected<Server> started = Server::start(game, options);
    if (!started) throw std::runtime_error(started.error().message);
    server = *std::move(started);
    options.listen = server->address();
  }

  Player& join(ClientOptions client) {
    client.server = options.listen;
    client.play.connect_timeout = patience;
    return players.emplace_back(std::move(client));
  }

  /// Plays until `done`, or else fails the test.
  template <class Done>
  void until(Done done, int line = __builtin_LINE()) {
    for (const auto deadline = std::chrono::steady_clock::now() + patience; !done();) {
      if (std::chrono::steady_clock::now() > deadline) {
        for (const std::string& text : lines()) std::puts(text.c_str());
        throw std::runtime_error("waited in vain at line " + std::to_string(line));
      }
      for (Player& player : players) player.update(Trial::Input{++noise_});
      std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
  }

  void play(const Player& player, std::int64_t ticks, int line = __builtin_LINE()) {
    const Tick goal = player.confirmed_tick() + ticks;
    until([&] { return player.confirmed_tick() >= goal; }, line);
  }

  /// The server counts a result's age in whole seconds.
  void await_next_second() {
    using Clock = std::chrono::system_clock;
    const auto next = std::chrono::ceil<std::chrono::seconds>(Clock::now());
    until([&] { return Clock::now() > next; });
  }

  std::vector<std::string> lines() {
    const std::lock_guard lock(log_mutex_);
    return log_;
  }

  std::vector<Json> events(const std::string& name) {
    std::vector<Json> found;
    for (const std::string& line : lines()) {
      if (line.find(R"("event":")" + name + '"') != std::string::npos) {
        found.push_back(Json::parse(line));
      }
    }
    return found;
  }

  Json await(const std::string& name, std::size_t count = 1, int line = __builtin_LINE()) {
    until([&] { return events(name).size() >= count; }, line);
    return events(name)[count - 1];
  }

  double metric(const std::string& name) { return metric_on(*server->metrics(), name); }

  double drops(const std::string& reason) {
    return metric("datagrams_dropped_total{reason=\"" + reason + "\"}");
  }

  /// The replay, once all of it has been played and checked.
  static ReplayFile verified(const std::string& path) {
    Expected<ReplayFile> file = ReplayFile::open(path);
    if (!file) throw std::runtime_error(file.error().message);
    auto player = ReplayPlayer::create(*LoadedGame::open(game_table<Trial>()), *std::move(file));
    const Expected<> sound = player ? verify(*player) : player.error();
    if (!sound) throw std::runtime_error(sound.error().message);
    return std::move(player->file());
  }

 private:
  std::mutex log_mutex_;
  std::vector<std::string> log_;
  std::uint8_t noise_ = 0;

 protected:
  ScratchFolder folder;
  ServerOptions options{.listen = "127.0.0.1:0",
                        .data_dir = folder.path(),
                        .journal_bytes = 64 << 10,
                        .drain_time = {},
                        .log_format = LogFormat::json,
                        .log = [this](std::string_view line) {
                          const std::lock_guard lock(log_mutex_);
                          log_.emplace_back(line);
                        }};
  std::optional<Server> server;
  std::deque<Player> players;
};

}  // namespace backstep::testing
