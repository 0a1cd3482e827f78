#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace backstep {

/// Why a client cannot play on a server, for a program to act on. The enumerators' numbers cross
/// the wire and the C interface, so they never change.
struct Mismatch {
  /// The first of these that differs.
  enum class Kind : std::uint8_t {
    protocol = 1,  ///< The two were built with releases of Backstep that cannot talk.
    game = 2,      ///< The game's name.
    version = 3,   ///< Its version; or else its fields, tick rate, player limit or input size.
    data = 4,      ///< What the game loaded for this match's options.
  };
  enum class Side : std::uint8_t { unknown = 0, client = 1, server = 2 };
  enum class FileDifference : std::uint8_t {
    unknown = 0,
    changed = 1,
    missing_on_client = 2,
    missing_on_server = 3,
  };

  Kind kind = Kind::game;
  /// Known only when the two numbers below differ. If it is the client, the player should update.
  Side older = Side::unknown;
  /// The protocol's versions for `protocol`, and the game's for `version` and `data`; else 0.
  std::uint32_t client_version = 0;
  std::uint32_t server_version = 0;
  /// For `data`: the first file that differs, relative to the data folder. Empty if none is known.
  std::string file;
  FileDifference file_difference = FileDifference::unknown;

  bool operator==(const Mismatch&) const = default;
};

constexpr std::string_view to_string(Mismatch::Kind kind) {
  return std::array{"protocol", "game", "version", "data"}[std::size_t(kind) - 1];
}

constexpr std::string_view to_string(Mismatch::Side side) {
  return std::array{"unknown", "client", "server"}[std::size_t(side)];
}

constexpr std::string_view to_string(Mismatch::FileDifference difference) {
  return std::array{"unknown", "changed", "missing_on_client",
                    "missing_on_server"}[std::size_t(difference)];
}

}  // namespace backstep
