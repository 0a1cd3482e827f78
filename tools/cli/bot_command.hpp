#pragma once

#include <optional>

#include <backstep/server/options.hpp>

#include "tools/cli/play_flags.hpp"

namespace backstep::cli {

struct BotFlags {
  PlayFlags play;
  std::string server;
  std::string room;
  std::string token_file;
  std::uint64_t protocol_id = ServerOptions{}.protocol_id;
  std::optional<std::uint64_t> player;
  std::size_t count = 1;
  std::size_t rooms = 1;
  bool spectate = false;
  std::optional<std::int64_t> ticks;
  std::optional<std::int64_t> corrupt_at;
};

/// Plays bots against a real server until each has reached its goal or failed, or until SIGINT or
/// SIGTERM, and prints how it went for each.
Expected<> run_bots(const BotFlags& flags);

}  // namespace backstep::cli
