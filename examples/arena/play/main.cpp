#include <cstdio>

#include <CLI/CLI.hpp>

#include "launch.hpp"

int main(int argc, char** argv) {
  arena::play::Launch launch;
  CLI::App app("Plays arena: offline against bots, unless a server is given.", "arena-play");
  auto* const server = app.add_option("--server", launch.server, "HOST:PORT of a backstep-server");
  app.add_option("--room", launch.room, "The room on that server")->needs(server);
  app.add_option("--bots", launch.bots, "Computer players, offline")
      ->capture_default_str()
      ->excludes(server);
  app.add_option("--seats", launch.seats, "People at this machine; the others need gamepads")
      ->check(CLI::Range(1, 4));
  app.add_option("--name", launch.name, "What the others see")->capture_default_str();
  app.add_option("--options", launch.match_options, "For a new match, such as seconds=60");
  auto* const spectate = app.add_flag("--spectate", launch.spectate, "Only watch");
  app.add_option("--replay", launch.replay, "Watch this file")
      ->check(CLI::ExistingFile)
      ->excludes(spectate);
  app.add_option("--record", launch.record_to, "The folder for replays");
  CLI11_PARSE(app, argc, argv);

  const backstep::Expected<> outcome = arena::play::run(std::move(launch));
  if (!outcome) std::fprintf(stderr, "arena-play: %s\n", outcome.error().message.c_str());
  return outcome ? 0 : 1;
}
