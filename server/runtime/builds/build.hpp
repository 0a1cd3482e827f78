#pragma once

#include "server/platform/disk.hpp"
#include "server/runtime/worker/messages.hpp"

namespace backstep {

/// One version of a game that workers can load: its code and its data.
struct Build {
  std::string name;
  /// Tells it from others that have had its name. Rooms store this.
  std::string revision;
  GameRef game;
  GameSource source;
  /// The data as it was when the build was loaded. It is all that is kept for a game that does not
  /// name its files.
  std::optional<Path> data_copy;

  /// A module that is loaded from where the operator put it, and a copy for when that has changed.
  struct Spare {
    std::uint64_t stamp = 0;
    Path copy;
  };
  std::optional<Spare> spare_module;

  /// For a worker that starts now.
  [[nodiscard]] GameSource current_source() const;
};

using BuildRef = std::shared_ptr<const Build>;

}  // namespace backstep
