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

  static Expected<Settings> from(const ServerOptions& options, const LoadedGame& game);

  /// Whether the key keeps anybody out.
  [[nodiscard]] bool has_key() const { return key != development_key; }
};

/// A limit for the whole server, as one worker's part.
std::size_t share_of(std::size_t limit, const ServerOptions& options);

/// For each worker's host; all but its number, observer and backgrounds.
HostConfig host_config(const ServerOptions& options, const Settings& settings, GameHandle game);

}  // namespace backstep
