#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace backstep::cli {

struct Cell {
  std::string name;
  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string> value;
};

using Row = std::vector<Cell>;

/// Prints one JSON object a line, or else aligned columns under their names. Rows may lack cells.
void print_rows(const std::vector<Row>& rows, bool as_json);

/// As all of Backstep prints a hash: 16 lower-case hex digits.
std::string hash_text(std::uint64_t hash);

}  // namespace backstep::cli
