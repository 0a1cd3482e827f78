#pragma once

#include "client-sdk/core/client_core.hpp"

namespace backstep {

/// For a driver to call before each update, since the core reads no file itself. It reads files
/// only if the core waits for data that nobody in this process holds.
inline void provide_wanted_data(ClientCore& core) {
  const std::string* const options = core.wanted_data();
  if (options == nullptr) return;
  if (std::optional<GameData> held = core.game().find_data(*options, core.wanted_fingerprint())) {
    return core.provide_data(*options, *std::move(held));
  }
  DataFiles files_of_failure;
  Expected<GameData> loaded = core.game().load_data(*options, &files_of_failure);
  core.provide_data(*options, std::move(loaded), std::move(files_of_failure));
}

}  // namespace backstep
