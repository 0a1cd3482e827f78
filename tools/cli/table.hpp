#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "text/values.hpp"

namespace backstep::cli {

struct Cell {
  std::string name;
  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string> value;
};

using Row = std::vector<Cell>;

/// Prints one JSON object a line, or else aligned columns under their names. Rows may lack cells.
void print_rows(const std::vector<Row>& rows, bool as_json);

/// Prints one JSON object, or else a line for each cell.
void print_record(const Row& row, bool as_json);

}  // namespace backstep::cli
