#pragma once

#include <backstep/server/options.hpp>

#include "server/runtime/supervisor/supervisor.hpp"

namespace backstep {

/// A server's options, checked and parsed.
struct Settings {
  Address listen;
  std::optional<Address> http;
  std::vector<Address> advertised;  ///< Empty if `listen` is to be, once it is bound.
  Key key = development_key;
  std::optional<StoreUrl> store;

  static Expected<Settings> from(const ServerOptions& options);

  /// Whether the key keeps anybody out.
  [[nodiscard]] bool has_key() const { return key != development_key; }
};

RoomSettings room_settings(const ServerOptions& options);

/// As far as the options say.
Supervisor::Config supervisor_config(const ServerOptions& options, const Settings& settings);

}  // namespace backstep
