#pragma once

#include <optional>
#include <string>

#include <backstep/server.hpp>

#include "bench/cores.hpp"
#include "examples/synthetic/synthetic.hpp"
#include "tools/harness/process.hpp"

namespace backstep::bench {

/// A server in this process, with its default settings, and `backstep bot` playing it over UDP.
class LoadedServer {
 public:
  struct Load {
    std::size_t players = 0;
    std::size_t room_size = 8;
    std::size_t on_typical_links = 0;  ///< The other players have perfect ones.
    std::string match_options;
    std::uint32_t workers = 1;
    Cores cores = Cores::measured;
    const BackstepGame* game = &synthetic::game();  ///< The bots play `synthetic` in any case.
    /// By then all have joined, and every room's memory has been used once.
    Duration warm_up = std::chrono::seconds{8};
  };

  /// What went on for a while.
  struct Reading {
    double ticks_per_second = 0;
    double seconds_per_player_tick = 0;  ///< Of the processor, on all of the server's threads.
    double core_share = 0;
    double bots_core_share = 0;
    double datagram_size = 0;              ///< The mean of both ways.
    double datagrams_per_player_tick = 0;  ///< Likewise. A few carry no tick.
    double late_inputs = 0;                ///< As a share of all.
    double late_ticks = 0;  ///< The share that was sealed over 4 ms after its deadline.
  };

  explicit LoadedServer(const Load& load);
  LoadedServer(const LoadedServer&) = delete;
  LoadedServer& operator=(const LoadedServer&) = delete;
  /// Ends the suite unless every bot agrees with the server.
  ~LoadedServer();

  Server& server() { return *server_; }
  Reading read(Duration length);

 private:
  testing::ScratchFolder folder_;
  std::optional<Server> server_;
  std::optional<testing::Process> bots_;
};

}  // namespace backstep::bench
