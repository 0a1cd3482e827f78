#include "tools/cli/table.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

#include <nlohmann/json.hpp>

namespace backstep::cli {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Cell& cell) {
  return std::visit(
      []<class T>(const T& value) -> Json {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return nullptr;
        } else if constexpr (std::is_same_v<T, double>) {
          return std::round(value * 1000) / 1000;
        } else {
          return value;
        }
      },
      cell.value);
}

std::string dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

std::string cell_text(const Cell& cell) {
  if (const auto* text = std::get_if<std::string>(&cell.value)) return printable(*text);
  const Json json = to_json(cell);
  return json.is_null() ? "-" : dump(json);
}

void print_table(const std::vector<Row>& rows) {
  struct Column {
    std::string name;
    std::vector<std::string> lines;
  };
  std::vector<Column> columns;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const Cell& cell : rows[row]) {
      auto column = std::ranges::find(columns, cell.name, &Column::name);
      if (column == columns.end()) {
        column =
            columns.insert(column, {cell.name, std::vector<std::string>(rows.size() + 1, "-")});
        column->lines[0] = cell.name;
      }
      column->lines[row + 1] = cell_text(cell);
    }
  }
  for (std::size_t line = 0; line <= rows.size(); ++line) {
    for (const Column& column : columns) {
      const std::size_t width = std::ranges::max(column.lines, {}, &std::string::size).size();
      std::cout << std::setw(static_cast<int>(width) + (&column == columns.data() ? 0 : 2))
                << column.lines[line];
    }
    std::cout << '\n';
  }
}

}  // namespace

void print_rows(const std::vector<Row>& rows, bool as_json) {
  if (!as_json) return print_table(rows);
  for (const Row& row : rows) {
    Json object = Json::object();
    for (const Cell& cell : row) object[cell.name] = to_json(cell);
    std::cout << dump(object) << '\n';
  }
}

void print_record(const Row& row, bool as_json) {
  if (as_json) return print_rows({row}, true);
  std::size_t width = 0;
  for (const Cell& cell : row) width = std::max(width, cell.name.size());
  for (const Cell& cell : row) {
    std::cout << cell.name << std::string(width + 2 - cell.name.size(), ' ') << cell_text(cell)
              << '\n';
  }
}

}  // namespace backstep::cli
