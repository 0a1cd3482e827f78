#pragma once

#include <deque>

#include <backstep/types.hpp>

#include "bench/programs/server_program.hpp"

namespace backstep::bench {

/// A server on one core, and `backstep bot` playing rooms of 8 that do nothing wrong from the
/// other. One player of each room is on the typical link, which is as many as the bots' core can
/// take.
class BusyServer : public ServerProgram {
 public:
  static constexpr std::size_t usual_rooms = 250;

  /// Returns once all have joined, and every room's memory has been used once.
  explicit BusyServer(const Words& flags, std::size_t rooms = usual_rooms);

  /// Another with the same flags, on the same core.
  ServerProgram& add_peer() { return peers_.emplace_back(flags_); }
  /// Of all the servers' logs.
  std::vector<Json> all_lines_of(const std::string& event);

  /// The processor time of all the server's processes for one player's tick, over a while.
  double seconds_per_player_tick(Duration length);

  /// Stops the bots' matches wherever they are, and returns the rows of those on the typical link.
  /// It ends the suite unless each match has been stopped only now, and each bot has reached its
  /// end and its result's hash.
  std::vector<Json> finish();

 private:
  std::vector<ServerProgram*> servers();

  Words flags_;
  std::size_t room_count_;
  std::deque<ServerProgram> peers_;
  std::optional<testing::Process> bots_;
};

}  // namespace backstep::bench
