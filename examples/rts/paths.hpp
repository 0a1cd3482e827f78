#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "map.hpp"

namespace rts {

/// The way to one goal from every cell. It depends on nothing but the map and the goal, so it can
/// be kept for as long as the goal is, and found again on any machine.
class Paths {
 public:
  /// Searches the map, unless this is already the goal. The goal must be open.
  void aim_at(const Map& map, Cell goal);

  /// Which way to walk, as a unit vector. Zero near the goal, or where there is no way to it.
  [[nodiscard]] Point heading(int cell_index) const;

 private:
  std::optional<Cell> goal_;
  std::vector<std::uint8_t> headings_;
  std::vector<int> frontier_;
};

}  // namespace rts
