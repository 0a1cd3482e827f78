#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <backstep/game_defaults.hpp>
#include <backstep/room_defaults.hpp>
#include <backstep/types.hpp>

namespace backstep {

enum class LogFormat : std::uint8_t { text, json };

/// How a server is set up. Each member is a flag of `backstep-server`; see docs/operations.md.
struct ServerOptions {
  /// "192.0.2.1:7777", "[::]:7777" or "host:7777". Port 0 picks a free one, which Server::address()
  /// tells.
  std::string listen = "127.0.0.1:7777";
  /// Where clients reach the server: a token must list one of these. By default, `listen`. A name
  /// stands for the addresses that it has at the start, and a missing port for that of `listen`.
  std::vector<std::string> advertise;
  /// Where to serve HTTP. Empty for nowhere.
  std::string http;
  /// The REST port of an Agones sidecar, or 0 for none. See docs/deployment.md.
  std::uint16_t agones_port = 0;

  /// 64 hex digits. If empty, the server uses the development key, which admits anyone.
  std::string key;
  std::uint64_t protocol_id = 0;
  /// Allows the development key on an address other than loopback.
  bool insecure = false;
  /// Refuses a token for a room that Server::create_room() has not opened.
  bool backend_rooms_only = false;

  /// Where replays, results, desync reports and the journal go. One server at a time.
  std::string data_dir = "backstep-data";
  /// Where the game's `Data` lies.
  std::string game_data = game_defaults::data_folder;
  /// For a room that is opened without any of its own: "key=value,...".
  std::string match_options;
  /// A file that the default room goes on from, unless that room has a match to resume. The room
  /// waits `start_timeout` for its first player.
  std::string saved_game;

  std::optional<std::uint32_t> min_players;  ///< Replaces the game's own.
  /// How long a seat waits for a player who has lost the connection.
  Duration seat_grace = room_defaults::seat_grace;
  /// How long a new match waits for the players whom it expects, or an empty one for anyone.
  Duration start_timeout = room_defaults::start_timeout;
  /// How long those who ask for a rematch wait for the undecided.
  Duration rematch_timeout = room_defaults::rematch_timeout;
  /// How long a room without rematches stays open after its match.
  Duration linger = room_defaults::linger;
  Duration spectator_delay{};                                  ///< At most ten minutes.
  std::size_t max_spectators = room_defaults::max_spectators;  ///< In each room.
  /// In each room, for the recent states that explain a desync.
  std::size_t history_bytes = room_defaults::history_bytes;
  /// For each seat.
  std::size_t command_bytes_per_second = room_defaults::command_bytes_per_second;

  std::uint32_t threads = 1;  ///< From 1 to 256 workers, for each build in use.
  std::size_t max_rooms = room_defaults::max_rooms;
  std::size_t max_connections = room_defaults::max_connections;
  std::size_t max_handshakes_per_second = 20000;
  /// A worker reads its socket at most this often: longer costs less CPU, and adds more delay.
  Duration batch_window = std::chrono::microseconds{500};

  /// For each worker, of ticks and snapshots on their way to the disk. It should hold a snapshot.
  std::size_t journal_bytes = 32 << 20;
  /// Once the desync reports take this much, no more are written.
  std::size_t report_bytes = 256 << 20;
  /// Deletes the replays of matches that ended longer ago than this.
  std::optional<Duration> keep_replays;

  /// How long Server::stop() lets matches play on.
  Duration drain_time = std::chrono::seconds{8};

  LogFormat log_format = LogFormat::text;
  /// Takes each line in place of standard output, on a thread that no tick waits for.
  std::function<void(std::string_view line)> log;

  /// The most that all rooms together may take, in bytes. By default it follows what the machine,
  /// the control group and the resource limits leave the process when the server starts.
  std::optional<std::size_t> memory_limit;

  /// Each result is posted to this http:// or https:// URL, until that is answered with 2xx.
  std::string result_url;
  /// How long Server::stop() then waits for the backend to get the last results.
  Duration delivery_time = std::chrono::seconds{5};
  /// Deletes the results that are older than this, once the backend has acknowledged them.
  std::optional<Duration> keep_results;
  /// Replays and desync reports are copied to this folder of an S3-compatible bucket. The
  /// credentials are in the URL, or in AWS's usual environment variables.
  std::string upload_url;

  /// "redis://HOST:PORT": joins the fleet of the servers that have this store, key and protocol id.
  /// See docs/fleet.md.
  std::string store;
};

}  // namespace backstep
