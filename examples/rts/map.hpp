#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include <backstep/game.hpp>

namespace rts {

inline constexpr int army_count = 8;

/// A place on the map, in cells.
using Point = backstep::Vec2x32;

struct Cell {
  std::uint8_t x = 0;
  std::uint8_t y = 0;
  BACKSTEP_FIELDS(x, y);

  bool operator==(const Cell&) const = default;
};

/// The ground. Its field list makes its fingerprint, so only the cells count, not how the file that
/// they came from was saved.
struct Map {
  static constexpr int max_side = 128;

  /// A rim of rock surrounds the file's cells, so every open cell has eight neighbours.
  std::uint8_t width = 0;
  std::uint8_t height = 0;
  backstep::InlineVector<bool, (max_side + 2) * (max_side + 2)> open;
  std::array<Cell, army_count> bases;
  BACKSTEP_FIELDS(width, height, open, bases);

  /// Reads the file of the option `map`, or else the built-in map. `.map` may be left off its name.
  backstep::Expected<> load(const backstep::DataSource& source);

  /// Reads rows of `.` for open ground, `#` for rock, and `1` to `8` for the bases. Blank lines,
  /// space around a row, and whatever follows a `;` are ignored. An error names the line.
  backstep::Expected<> parse(std::string_view text);

  /// The place in `open` of a cell or point, which must be on the map.
  [[nodiscard]] int index_of(Cell cell) const { return cell.y * width + cell.x; }
  [[nodiscard]] int index_of(Point point) const {
    return point.y.to_int() * width + point.x.to_int();
  }

  /// False for rock, and for anywhere off the map.
  [[nodiscard]] bool is_open(Point point) const {
    return point.x >= 0 && point.y >= 0 && point.x.to_int() < width && point.y.to_int() < height &&
           open[index_of(point)];
  }
  [[nodiscard]] bool is_open(Cell cell) const { return is_open(Point{cell.x, cell.y}); }
};

}  // namespace rts
