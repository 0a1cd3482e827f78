#pragma once

#include <cstdint>
#include <string>
#include <string_view>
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

/// Prints one JSON object, or else a line for each cell.
void print_record(const Row& row, bool as_json);

/// Untrusted text as the inside of a JSON string, in printable ASCII.
std::string printable(std::string_view text);

/// As all of Backstep prints a hash: 16 lower-case hex digits.
std::string hash_text(std::uint64_t hash);

}  // namespace backstep::cli
