#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include <backstep/types.hpp>

namespace backstep {

/// The types that a game describes.
enum class Part : std::uint8_t { state, input, command, event, result };
inline constexpr std::size_t part_count = 5;

/// What two builds of a game must share to play together, or to play each other's replays.
struct GameIdentity {
  std::string name;
  std::uint32_t version = 0;
  std::uint32_t tick_rate = 0;
  std::uint32_t max_players = 0;
  std::uint32_t input_size = 0;
  std::array<Buffer, part_count> schemas;  ///< Each from Schema::encode().
  std::string build;                       ///< For people only: builds may differ.

  [[nodiscard]] const Buffer& schema(Part part) const { return schemas[std::size_t(part)]; }
};

/// Equal for identities that agree, whatever their `build`. Logs and tools show it, but no file
/// stores it.
std::uint64_t fingerprint(const GameIdentity& game);

/// What keeps two identities apart, as a sentence that calls them by the given names ("the
/// server", "this client"); nothing if they agree. `theirs` may be untrusted.
std::optional<std::string> describe_mismatch(const GameIdentity& ours, std::string_view our_name,
                                             const GameIdentity& theirs,
                                             std::string_view their_name);

}  // namespace backstep
