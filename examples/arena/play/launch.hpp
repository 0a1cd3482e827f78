#pragma once

#include <cstdint>
#include <string>

#include <backstep/error.hpp>

namespace arena::play {

/// What the command line asks for.
struct Launch {
  std::string server;  ///< Empty to play offline.
  std::string room;
  std::string match_options;
  std::string name = "You";
  std::uint32_t seats = 1;
  std::uint32_t bots = 7;
  bool spectate = false;
  std::string replay;
  std::string record_to;  ///< Empty for a folder among the user's own data.
};

/// Opens the window, and returns when it is closed.
backstep::Expected<> run(Launch launch);

}  // namespace arena::play
