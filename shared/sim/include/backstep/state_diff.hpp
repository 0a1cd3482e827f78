#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace backstep {

/// A field that differs between two states. All the text is printable ASCII of bounded length.
struct FieldDiff {
  /// `players[3].position.x`; `units.size()`; `bytes[16..19]` where nothing is described.
  std::string path;
  std::string a;  ///< The first state's value: in decimal, quoted, or in hex. Empty if it has none.
  std::string b;
  std::uint64_t distance = 0;  ///< How many steps of the type lie between the values.
  std::string_view unit;       ///< "lsb", or "ulp" for floats; empty if there is no distance.

  bool operator==(const FieldDiff&) const = default;
};

/// How two states differ.
struct StateDiff {
  std::vector<FieldDiff> fields;  ///< The first ones, in serialized order.
  std::size_t total = 0;          ///< All that differ. It is 0 only if the states are equal.
};

}  // namespace backstep
