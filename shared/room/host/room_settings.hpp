#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <backstep/room_defaults.hpp>

#include "sim/match/match_setup.hpp"
#include "transport/handshake/ticket.hpp"

namespace backstep {

/// What an operator decides for all rooms.
struct RoomSettings {
  static constexpr Duration max_spectator_delay = std::chrono::minutes{10};

  std::optional<std::uint32_t> min_players;  ///< Replaces the game's own.
  // ServerOptions describes the four waits.
  Duration seat_grace = room_defaults::seat_grace;
  Duration start_timeout = room_defaults::start_timeout;
  Duration rematch_timeout = room_defaults::rematch_timeout;
  Duration linger = room_defaults::linger;
  Duration spectator_delay{};
  std::size_t max_spectators = room_defaults::max_spectators;
  /// For the recent states that explain a desync.
  std::size_t history_bytes = room_defaults::history_bytes;
  /// For each seat. The excess waits.
  std::size_t command_bytes_per_second = room_defaults::command_bytes_per_second;
};

/// What one room's matches are played with.
struct MatchPlan {
  std::string options;
  /// If there is one, only its players get seats, and the clock waits for all of them.
  std::vector<RosterEntry> roster;
  std::optional<std::uint64_t> seed;  ///< Of the first match. Otherwise random.
  /// If there is one, the first match begins with the tick and state of the snapshot that it gives.
  /// It is called off the tick.
  std::function<Expected<Buffer>()> load_save;
  bool rematch = false;  ///< Whether the players may start further matches.
  RoomId room_id{};      ///< For tokens that were minted ahead. Otherwise random.
  std::string build;     ///< What its server calls the build that it is played with.
};

}  // namespace backstep
