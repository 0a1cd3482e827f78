#pragma once

#include "tests/server/backend.hpp"
#include "tests/server/hosting.hpp"

namespace backstep::testing {

/// A server in the test's own process, and a backend that calls it over HTTP.
class Served : public Hosting {
 protected:
  /// Stops the server first, if one is running.
  void serve(const BackstepGame& game = game_table<Trial>()) {
    server.reset();
    options.http = "127.0.0.1:0";
    start(game);
    backend.emplace(server->http_address());
  }

  void finish_match(Player& player) {
    ASSERT_TRUE(player.send({Trial::Command::Order::finish}));
    until([&] { return player.match_end() != nullptr; });
  }

  std::optional<Backend> backend;
};

}  // namespace backstep::testing
