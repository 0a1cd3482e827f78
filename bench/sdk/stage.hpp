#pragma once

#include <functional>
#include <map>

#include "tools/simulator/simulator.hpp"

namespace backstep::bench {

/// One turn of a game's loop. It returns the depth of its rollback, or nothing unless it plays.
using GameLoop = std::function<std::optional<std::int64_t>(std::uint64_t controls)>;

/// Makes a client through one of the SDK's interfaces, and the loop that a game would write for it.
using Interface = std::function<GameLoop(const BackstepGame&, ClientOptions)>;

/// What a stretch of play cost the clients.
struct Frames {
  double seconds = 0;                ///< Of processor time, for the mean frame.
  std::uint64_t allocations = 0;     ///< In all.
  std::vector<std::int64_t> depths;  ///< Of each frame's rollback; 0 for none.
};

/// A simulated server for clients that are made as a game makes them, with a Transport in place of
/// the socket. While there is a stage, its thread's steady clock shows the simulator's time.
class Stage {
 public:
  Stage(const BackstepGame& game, std::string match_options);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage();

  /// A client whose frames are timed. It plays digital inputs.
  void add_player(const Interface& interface, ClientOptions options, const Impairment& link);
  /// One that only gives the players something to mispredict.
  void add_opponent(InputStyle inputs);

  /// Waits until all play, and have found their pace.
  void settle();
  Frames play(int frames);

 private:
  struct Player;
  class Tunnel;

  /// The datagrams of the frame that is being timed, which so pays nothing for the modelled link.
  struct Tray {
    ImpairedLink in{{}, 0};
    ImpairedLink out{{}, 0};
  };

  GameHandle game_;
  Simulator simulator_;
  Tray tray_;
  std::map<Address, std::unique_ptr<Player>> players_;
};

}  // namespace backstep::bench
