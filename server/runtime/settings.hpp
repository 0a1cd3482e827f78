#pragma once

#include <backstep/server/options.hpp>

#include "room/host/host.hpp"

namespace backstep {

/// A server's options, checked and parsed.
struct Settings {
  Address listen;
  std::optional<Address> http;
  std::vector<Address> advertised;  ///< Empty if `listen` is to be, once it is bound.
  Key key = development_key;

  /// It runs the game, to try the match options out.
  static Expected<Settings> from(const ServerOptions& options, const GameHandle& game);

  /// Whether the key keeps anybody out.
  [[nodiscard]] bool has_key() const { return key != development_key; }
};

/// A limit for the whole server, as one worker's part.
std::size_t share_of(std::size_t limit, const ServerOptions& options);

std::size_t memory_limit_of(const ServerOptions& options);

/// For each worker's host, as far as the options say.
HostConfig host_config(const ServerOptions& options, const Settings& settings, GameHandle game);

}  // namespace backstep
