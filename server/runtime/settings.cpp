#include "server/runtime/settings.hpp"

#include <initializer_list>

#include "server/platform/memory.hpp"
#include "server/runtime/address_option.hpp"
#include "server/runtime/credentials.hpp"
#include "text/values.hpp"

namespace backstep {
namespace {

using namespace std::chrono_literals;

/// The players of a server that has vanished come for their room within seconds. If none does, the
/// server may well be playing on, cut off only from the store, and the match's true result is worth
/// a long wait.
constexpr Duration least_orphan_time = 15min;

struct Range {
  const char* flag;
  std::uint64_t value;
  std::uint64_t least;
  std::uint64_t most;
};

/// In whole `unit`s, rounded up. A negative duration comes out as huge.
std::uint64_t count_of(Duration duration, Duration unit) {
  return duration < Duration{} ? UINT64_MAX : duration / unit + (duration % unit > Duration{});
}

Expected<> check_ranges(const ServerOptions& options) {
  constexpr std::uint64_t day = 24h / 1s;
  for (const auto& [flag, value, least, most] : std::initializer_list<Range>{
           {"--threads", options.threads, 1, 256},
           {"--min-players", options.min_players.value_or(1), 1, BACKSTEP_MAX_PLAYERS},
           {"--seat-grace", count_of(options.seat_grace, 1s), 0, 7 * day},
           {"--start-timeout", count_of(options.start_timeout, 1s), 0, 7 * day},
           {"--rematch-timeout", count_of(options.rematch_timeout, 1s), 0, day},
           {"--linger", count_of(options.linger, 1s), 1, day},
           {"--spectator-delay", count_of(options.spectator_delay, 1s), 0,
            RoomSettings::max_spectator_delay / 1s},
           {"--drain-time", count_of(options.drain_time, 1s), 0, day},
           {"--batch-window", count_of(options.batch_window, 1us), 0, 5000},
           {"--keep-replays", count_of(options.keep_replays.value_or(1h), 24h), 1, 36500},
           {"--keep-results", count_of(options.keep_results.value_or(1h), 24h), 1, 36500},
           {"--delivery-time", count_of(options.delivery_time, 1s), 0, day},
           {"--memory-limit", options.memory_limit.value_or(1), 1, UINT64_MAX},
           {"--max-rooms", options.max_rooms, 1, 1 << 20},
           {"--max-connections", options.max_connections, 1, 1 << (32 - worker_bits)},
           {"--max-spectators", options.max_spectators, 0, 1 << 20},
           {"--max-handshakes", options.max_handshakes_per_second, 1, 1 << 24},
           {"--command-bytes", options.command_bytes_per_second, 1, 1 << 24},
           {"--history-bytes", options.history_bytes, 0, 1ULL << 36},
           {"--journal-bytes", options.journal_bytes, 64 << 10, 1ULL << 32}}) {
    if (value >= least && value <= most) continue;
    return Error{ErrorCode::invalid_argument, std::string(flag) + " must be from " +
                                                  std::to_string(least) + " to " +
                                                  std::to_string(most)};
  }
  if (options.data_dir.empty()) return Error{ErrorCode::invalid_argument, "--data-dir is empty"};
  return {};
}

Expected<> check_exposure(const Settings& settings, const ServerOptions& options) {
  if (!settings.has_key() && !settings.listen.is_loopback() && !options.insecure) {
    return Error{ErrorCode::invalid_argument,
                 "without a key anyone could join on " + options.listen +
                     ": give a --key-file (from `backstep keygen`), or say --insecure"};
  }
  if (settings.has_key() && settings.advertised.empty() && settings.listen.is_unspecified()) {
    return Error{ErrorCode::invalid_argument,
                 "no token can name " + options.listen +
                     ": --advertise the address at which clients reach this server"};
  }
  if (settings.store && settings.advertised.empty() && settings.listen.is_unspecified()) {
    return Error{ErrorCode::invalid_argument,
                 "a fleet cannot send clients to " + options.listen +
                     ": --advertise the address at which they reach this server"};
  }
  for (const Address& address : settings.advertised) {
    if (address.port != 0 && !address.is_unspecified()) continue;
    return Error{ErrorCode::invalid_argument,
                 "no client can reach the advertised address " + to_string(address)};
  }
  return {};
}

std::size_t memory_limit_of(const ServerOptions& options) {
  if (options.memory_limit) return *options.memory_limit;
  // The rest is for what belongs to no room: threads, requests, and files on their way to the disk.
  const std::size_t usable = memory_allowed() / 4 * 3;
  return usable - std::min(usable / 2, options.threads * options.journal_bytes);
}

}  // namespace

Expected<Settings> Settings::from(const ServerOptions& options) {
  if (auto checked = check_ranges(options); !checked) return checked.error();
  const Expected<ServerAddresses> listen = find_addresses(options.listen, "--listen");
  if (!listen) return listen.error();
  Settings settings{.listen = listen->front()};
  if (!options.http.empty()) {
    const Expected<ServerAddresses> http = find_addresses(options.http, "--http");
    if (!http) return http.error();
    settings.http = http->front();
  }
  for (const std::string& text : options.advertise) {
    const Expected<ServerAddresses> found =
        find_addresses(text, "--advertise", settings.listen.port);
    if (!found) return found.error();
    settings.advertised.insert(settings.advertised.end(), found->begin(), found->end());
  }
  if (!options.key.empty()) {
    const Expected<Key> key = parse_key(options.key);
    if (!key) return key.error();
    settings.key = *key;
  }
  if (!options.store.empty()) {
    Expected<StoreUrl> store = StoreUrl::parse(options.store);
    if (!store) return store.error();
    settings.store = *std::move(store);
  }
  if (auto checked = check_exposure(settings, options); !checked) return checked.error();
  return settings;
}

RoomSettings room_settings(const ServerOptions& options) {
  return {.min_players = options.min_players,
          .seat_grace = options.seat_grace,
          .start_timeout = options.start_timeout,
          .rematch_timeout = options.rematch_timeout,
          .linger = options.linger,
          .spectator_delay = options.spectator_delay,
          .max_spectators = options.max_spectators,
          .history_bytes = options.history_bytes,
          .command_bytes_per_second = options.command_bytes_per_second};
}

Supervisor::Config supervisor_config(const ServerOptions& options, const Settings& settings) {
  Supervisor::Config config{
      .admission = {settings.key, options.protocol_id, settings.advertised, settings.has_key()},
      .listener = {.tokens_open_rooms = !options.backend_rooms_only,
                   .max_rooms = options.max_rooms,
                   .max_connections = options.max_connections},
      .workers = {.rooms = room_settings(options),
                  .batch_window = options.batch_window,
                  .workers_per_build = options.threads,
                  .memory_limit = memory_limit_of(options)},
      .default_options = options.match_options,
      .handshakes_per_second = options.max_handshakes_per_second};
  if (settings.store) {
    config.fleet = {
        .store = *settings.store,
        .fleet = derive_fleet_id(settings.key, options.protocol_id),
        .addresses = settings.advertised,
        .orphan_time = std::max({options.seat_grace, options.start_timeout, least_orphan_time}),
        .max_rooms = options.max_rooms,
        .max_connections = options.max_connections,
        .memory_limit = config.workers.memory_limit};
  }
  return config;
}

}  // namespace backstep
