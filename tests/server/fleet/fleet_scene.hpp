#pragma once

#include <deque>

#include "tests/server/fleet/simulated_server.hpp"

namespace backstep::testing {

/// Three simulated servers with one store, and their clients. The scene's own server is not used.
class FleetScene : public Scene {
 public:
  /// A room that a backend has been told is open.
  struct Opening {
    Ticket ticket;
    MatchId match{};
    std::size_t server = 0;
  };

  explicit FleetScene(HostConfig config = {}, std::uint64_t seed = 1);

  /// Nothing if the server refused, or stopped before it had answered.
  std::optional<Opening> open(std::size_t server, const std::string& name, MatchPlan plan = {});
  /// A client whose token lists the server that opened the room, and then perhaps the others.
  SimulatedClient& join(const Opening& opening, PlayerId player,
                        const Impairment& link = links::typical, bool lists_others = false);

  /// Null unless a server that is awake has the room, with a match under way.
  SimulatedServer* server_of(const Opening& opening);
  Room* room_of(const Opening& opening);
  /// Runs until the move is over.
  Expected<Address> move(const Opening& opening, std::optional<Address> to = {});

  FleetWorld world;
  std::deque<SimulatedServer> servers;

 private:
  SeededEntropy entropy_;
};

}  // namespace backstep::testing
